#ifndef JDBG_CLIENT_OPS_BOARD_FILES_H_
#define JDBG_CLIENT_OPS_BOARD_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/lib/run/program_io.h"
#include "client/ops/launch.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg::ops {

// Both begin in the folder of this checkout's deploy, or else in the board's home.

// Runs the user's shell, or with a `command` has it run that. It takes no lease. Returns the exit
// code.
absl::StatusOr<int> RunShell(const Workspace& workspace, const std::vector<std::string>& command,
                             const std::optional<Terminal>& terminal, ProgramIo& io);

// Copies files, folders and the matches of globs into `folder`. Without `force`, it copies none if
// one would replace a file that differs.
absl::StatusOr<v1::PullReport> Pull(const Workspace& workspace,
                                    const std::vector<std::string>& paths, const Path& folder,
                                    bool force);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_BOARD_FILES_H_
