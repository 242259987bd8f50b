#ifndef JDBG_CLIENT_OPS_RUN_H_
#define JDBG_CLIENT_OPS_RUN_H_

#include <optional>

#include "absl/status/statusor.h"
#include "client/lib/run/program_io.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/launch.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

// The front end's side of a run.
struct RunPeer {
  ProgramIo& io;
  std::optional<Terminal> terminal;
  // It shows the whole report, so the board's load is sampled even if no file is written.
  bool shows_report = true;
  // It exits after this run, so a link may be left open for the next one.
  bool leaves_spare_link = false;
};

// Once it has begun, a failure is the report's `error`.
absl::StatusOr<v1::TestReport> Run(const Caller& caller, const v1::RunRequest& request,
                                   const RunPeer& peer);

// Follows a program that `agent` has kept to its end, and returns its verdict.
absl::StatusOr<v1::TestResult> ResumeRun(const Workspace& workspace, AgentClient& agent,
                                         const v1::SessionSummary& session, const RunPeer& peer);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_RUN_H_
