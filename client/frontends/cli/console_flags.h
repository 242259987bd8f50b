#ifndef JDBG_CLIENT_FRONTENDS_CLI_CONSOLE_FLAGS_H_
#define JDBG_CLIENT_FRONTENDS_CLI_CONSOLE_FLAGS_H_

#include "absl/status/statusor.h"
#include "client/debug/backend/session_plan.h"
#include "client/frontends/terminal/tty.h"
#include "proto/fields.h"

namespace jdbg::cli {

// Of the commands that open the console.
struct ConsoleFlags {
  void AddTo(CLI::App& app);
  // Whether a person will type at it.
  bool is_interactive() const { return IsAtTerminal() && !batch; }

  StringField commands;
  bool batch = false;
  bool skips_init_file = false;
};

// Returns the code to exit with.
absl::StatusOr<int> OpenConsole(const ConsoleFlags& flags, debug::SessionPlan plan);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_CONSOLE_FLAGS_H_
