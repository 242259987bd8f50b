#include "client/ops/explain.h"

#include <optional>

#include "base/files.h"
#include "base/status.h"
#include "client/lib/deploy/program.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/symbols/source_map.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/ops/crashes.h"
#include "proto/fields.h"

namespace jdbg::ops {

absl::StatusOr<v1::Explanation> Explain(const Caller& caller, const v1::ExplainRequest& request) {
  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::Open(caller, request.target(), ToVector(request.source_roots())));
  ASSIGN_OR_RETURN(const faults::FaultInput input, OpenFaultInput(workspace, request.file()));
  RETURN_IF_ERROR(caller.job.CheckCancelled());
  return ExplainInput(workspace, input);
}

absl::StatusOr<faults::FaultInput> OpenFaultInput(const Workspace& workspace,
                                                  const std::string& name) {
  if ((name.empty() || name == kLatestCrash || IsCrashId(name)) &&
      !IsFile(workspace.Resolve(name))) {
    ASSIGN_OR_RETURN(const Path bundle, FetchCrash(workspace, IsCrashId(name) ? name : ""));
    return faults::FaultInput::Open(bundle, bundle.filename());
  }
  if (!AsBoardPath(name)) return faults::FaultInput::Open(workspace.Resolve(name), name);
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  return faults::FaultInput::Fetch(
      name, [&](const Path& copy) { return agent->DownloadTo(OnBoard(*agent, name), copy); });
}

absl::StatusOr<v1::Explanation> ExplainInput(const Workspace& workspace,
                                             const faults::FaultInput& input) {
  return input.Explain(faults::SourceFinder(SourceMap(workspace.source_roots)),
                       SymbolStore(workspace.home));
}

}  // namespace jdbg::ops
