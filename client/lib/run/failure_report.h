#ifndef JDBG_CLIENT_LIB_RUN_FAILURE_REPORT_H_
#define JDBG_CLIENT_LIB_RUN_FAILURE_REPORT_H_

#include <optional>
#include <string>

#include "base/secrets.h"
#include "client/lib/faults/sanitizer_log.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/run/runner.h"
#include "client/lib/symbols/symbol_store.h"

namespace jdbg {

struct FailureOptions {
  faults::SourceFinder sources;
  SymbolStore symbols;
  // The bundle's file.
  Path bundle;
  // It stays in the user's own folder, so its dump may keep the environment and the secrets.
  bool is_bundle_private = false;
  // Arguments and variables of other programs, whose secrets this one may show too.
  std::vector<std::string> other_words;
  // From `jdbg check`: what the sanitizers have found, in runs of their own.
  std::optional<faults::SanitizerReport> checked;
};

struct Diagnosis {
  // It has no secrets.
  v1::Explanation explanation;
  bool gpu_faulted = false;
  // Empty if none was written.
  Path bundle;
};

// If the run's evidence shows anything wrong: fetches it, has the job explain it, and leaves
// a bundle. What goes wrong on the way is only a note, since the run's verdict must not depend on
// it. The one error is a sanitizer that did not work.
absl::StatusOr<Diagnosis> Diagnose(AgentClient& agent, const Launch& launch,
                                   const RunResult& result, const FailureOptions& options,
                                   const Secrets& secrets);

// Makes a private bundle of a record in the board's crash store.
absl::Status FetchRecord(AgentClient& agent, const v1::Evidence& evidence,
                         const FailureOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_FAILURE_REPORT_H_
