#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_CONSOLE_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_CONSOLE_H_

#include <string>
#include <vector>

#include "client/debug/debugger.h"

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
  std::vector<Path> source_roots;
  // Locations are shown relative to this folder, if they are in it.
  Path project_root;
  Path history_file;
  // Of the dump that is opened, if there is one.
  std::optional<v1::Explanation> explanation;
};

// Runs a debugging session on jdbg's standard streams, and returns the code to exit with.
absl::StatusOr<int> RunConsole(AgentClient& agent, debug::Debugger::Options debugger_options,
                               const Options& options);

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_CONSOLE_H_
