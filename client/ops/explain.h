#ifndef JDBG_CLIENT_OPS_EXPLAIN_H_
#define JDBG_CLIENT_OPS_EXPLAIN_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/lib/faults/fault_input.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

absl::StatusOr<v1::Explanation> Explain(const Caller& caller, const v1::ExplainRequest& request);

// `name` is a file here, or :/a/path on the chosen target.
absl::StatusOr<faults::FaultInput> OpenFaultInput(const Workspace& workspace,
                                                  const std::string& name);
absl::StatusOr<v1::Explanation> ExplainInput(const Workspace& workspace,
                                             const faults::FaultInput& input);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_EXPLAIN_H_
