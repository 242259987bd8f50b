#ifndef JDBG_CLIENT_FRONTENDS_GDB_RUN_SERVER_H_
#define JDBG_CLIENT_FRONTENDS_GDB_RUN_SERVER_H_

#include <functional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg::gdb {

struct RunServerOptions {
  // A debugger on the host, with its server.
  debug::DebuggerChoice choice;
  Path jdbg_home;
  // Sends this machine's program, if it has changed.
  std::function<absl::StatusOr<Launch>(const Path& program, bool with_terminal)> prepare;
  std::function<absl::Status(Launch&)> ask_for_lease;
};

// The helper's work; see drop_in.h. The board is taken at gdb's first `run`, and has been given
// back when this returns, which is when gdb has gone.
absl::Status ServeRuns(AgentClient& board, const RunServerOptions& options);

}  // namespace jdbg::gdb

#endif  // JDBG_CLIENT_FRONTENDS_GDB_RUN_SERVER_H_
