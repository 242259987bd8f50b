#ifndef JDBG_CLIENT_FRONTENDS_CLI_LAUNCHING_H_
#define JDBG_CLIENT_FRONTENDS_CLI_LAUNCHING_H_

// What the commands that start or take up a session share.

#include <string>
#include <vector>

#include "client/debug/session_plan.h"
#include "client/frontends/cli/context.h"
#include "client/frontends/console/console.h"
#include "client/lib/run/verdict.h"

namespace jdbg::cli {

inline constexpr const char* kBundleExtension = ".jdbg";

bool IsAtTerminal();
// Whether a person will type at the console.
inline bool IsInteractive(const Context& context) {
  return IsAtTerminal() && !context.arguments.batch;
}

// Finds or sends the program, if `name` is not empty, and applies the settings.
absl::StatusOr<Launch> PrepareLaunch(const Context& context, AgentClient& agent,
                                     const std::string& name, bool with_terminal);

absl::Status AskForLease(const Context& context, const AgentClient& agent,
                         const std::string& purpose, const std::vector<v1::Gpu>& debugged,
                         Launch& launch);
// Also warns of what the debugger cannot do.
absl::Status AskForLeaseToDebug(const Context& context, const AgentClient& agent,
                                const std::string& purpose, const debug::DebuggerChoice& choice,
                                Launch& launch);

console::Options ConsoleOptions(const Context& context);
debug::Debugger::Options DebuggerOptions(const Context& context);

// Returns the code to exit with.
absl::StatusOr<int> OpenConsole(const Context& context, debug::SessionPlan plan);
// With no `bundle`, a failure's goes into the user's folder of crashes.
absl::StatusOr<JudgedRun> RunAndExplain(const Context& context, AgentClient& agent,
                                        const Launch& launch, const RunOptions& options,
                                        const Path& bundle = {});

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_LAUNCHING_H_
