#ifndef JDBG_CLIENT_DEBUG_COMMANDS_INIT_COMMANDS_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_INIT_COMMANDS_H_

#include "client/debug/backend/session_plan.h"
#include "client/debug/commands/context.h"

namespace jdbg::debug {

// Runs the user's ~/.gdbinit and then the project's commands. They are written for any program and
// any debugger, so one that fails is only a warning.
void RunInitCommands(CommandContext& context, const SessionPlan& plan);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_INIT_COMMANDS_H_
