#ifndef JDBG_CLIENT_FRONTENDS_CLI_COMMANDS_H_
#define JDBG_CLIENT_FRONTENDS_CLI_COMMANDS_H_

#include "client/debug/session_plan.h"
#include "client/frontends/cli/context.h"

namespace jdbg::cli {

absl::Status TargetAdd(const Context& context);
absl::Status TargetList(const Context& context);
absl::Status TargetRemove(const Context& context);

absl::Status BuildCommand(const Context& context);
absl::Status SysrootCommand(const Context& context);
absl::Status DeployCommand(const Context& context);

absl::Status DeploysList(const Context& context);
absl::Status DeploysRemove(const Context& context);
absl::Status DeploysPrune(const Context& context);
absl::Status BoardStatus(const Context& context);
absl::Status BoardWatch(const Context& context);
absl::Status BoardRestore(const Context& context);

absl::Status ExplainCommand(const Context& context);
absl::Status SymbolizeCommand(const Context& context);

absl::Status ProcessList(const Context& context);
absl::Status SessionList(const Context& context);
absl::Status SessionKill(const Context& context);

absl::Status DapCommand(const Arguments& arguments);
absl::Status ServeCommand(const Arguments& arguments);
absl::Status GdbHelperCommand(const Context& context);
absl::Status SpareLinkCommand(const Context& context);

// What the commands do before they print, or open the console. Editors share them.
v1::TargetListReport ListTargets(const Context& context);
absl::StatusOr<v1::ProcessListReport> ListProcesses(const Context& context);
absl::StatusOr<debug::SessionPlan> PlanDebug(const Context& context, bool with_terminal);
absl::StatusOr<debug::SessionPlan> PlanAttach(const Context& context, bool with_terminal);

// These return the code to exit with.
absl::StatusOr<int> BoardHold(const Context& context);
absl::StatusOr<int> DoctorCommand(const Context& context);
absl::StatusOr<int> RunCommand(const Context& context);
absl::StatusOr<int> TestCommand(const Context& context);
absl::StatusOr<int> SuiteStepCommand(const Arguments& arguments);
absl::StatusOr<int> DebugCommand(const Context& context);
absl::StatusOr<int> AttachCommand(const Context& context);
absl::StatusOr<int> SessionResume(const Context& context);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_COMMANDS_H_
