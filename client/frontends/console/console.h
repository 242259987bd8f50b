#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_CONSOLE_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_CONSOLE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/debug/backend/session_plan.h"

namespace jdbg::console {

inline constexpr int kExitCommandFailed = 1;

// Where commands come from, after those given in advance.
enum class Mode {
  kInteractive,  // From a person at a terminal, who also types the program's input.
  kPiped,        // From standard input. The program gets none.
  kBatch,        // From nowhere. Standard input is the program's.
};

struct Options {
  Mode mode = Mode::kInteractive;
  // With none, a program is run to its start.
  std::vector<std::string> commands;
  Path history_file;
};

// Runs a debug session on jdbg's standard streams, and returns the code to exit with.
absl::StatusOr<int> RunConsole(debug::SessionPlan plan, const Options& options);

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_CONSOLE_H_
