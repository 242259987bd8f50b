#ifndef JDBG_CLIENT_RUN_FAILURE_REPORT_H_
#define JDBG_CLIENT_RUN_FAILURE_REPORT_H_

#include <string>

#include "client/faults/source_finder.h"
#include "client/run/runner.h"
#include "client/symbols/symbol_store.h"

namespace jdbg {

struct FailureOptions {
  faults::SourceFinder sources;
  SymbolStore symbols;
  // The bundle's file.
  Path bundle;
};

// For a run that has evidence: fetches it, explains it on standard error, and leaves a bundle.
// Returns whether the GPU faulted. What goes wrong on the way is only a warning, since the run's
// verdict must not depend on it.
bool ReportFailure(AgentClient& agent, const Launch& launch, const RunResult& result,
                   const FailureOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_RUN_FAILURE_REPORT_H_
