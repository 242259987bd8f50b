#ifndef JDBG_CLIENT_OPS_TRACE_H_
#define JDBG_CLIENT_OPS_TRACE_H_

#include "client/lib/probes/variant_builder.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

// What `jdbg trace` adds to a run.
class Trace {
 public:
  // Refuses what it can without the board. `roots` are where the file is looked for.
  static absl::StatusOr<Trace> Plan(const Workspace& workspace,
                                    const v1::RunRequest::Trace& request,
                                    const std::vector<Path>& roots);

  // Builds the variant into `folder` of the board, and has the launch take it.
  absl::Status Prepare(AgentClient& board, const Path& folder, Launch& launch);
  // After the run.
  absl::StatusOr<v1::TraceReport> Collect(AgentClient& board) const;

 private:
  absl::Status Refuse(const absl::Status& reason) const;

  v1::RunRequest::Trace request_;
  probes::Probe probe_;
  Path saved_;
  probes::Variant variant_;
};

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_TRACE_H_
