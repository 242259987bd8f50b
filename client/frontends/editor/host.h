#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_HOST_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_HOST_H_

#include "client/debug/session_plan.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::editor {

// What the command line does before a session, so that an editor gets just the same. Each call
// reads jdbg.toml anew.
class Host {
 public:
  virtual ~Host() = default;

  virtual absl::StatusOr<v1::TargetListReport> ListTargets() = 0;
  virtual absl::StatusOr<v1::ProcessListReport> ListProcesses(const v1::TargetChoice& choice) = 0;
  virtual absl::StatusOr<v1::BuildReport> Build(const v1::ProjectRequest& request) = 0;
  virtual absl::StatusOr<v1::DeployReport> Deploy(const v1::ProjectRequest& request,
                                                  const ProgressCallback& on_progress) = 0;
  virtual absl::StatusOr<v1::Explanation> Explain(const v1::ExplainRequest& request) = 0;
  // Builds and deploys first, if the request wants that.
  virtual absl::StatusOr<debug::SessionPlan> Plan(const v1::StartRequest& request,
                                                  const ProgressCallback& on_progress) = 0;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_HOST_H_
