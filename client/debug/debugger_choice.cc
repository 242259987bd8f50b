#include "client/debug/debugger_choice.h"

#include "absl/strings/str_cat.h"

namespace jdbg::debug {

absl::StatusOr<DebuggerChoice> ChooseDebugger(AgentClient& agent, const std::string& wanted) {
  v1::DescribeRequest request;
  request.set_gpus(true);
  request.set_debuggers(true);
  request.set_only_debugger(wanted);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe(request));
  const std::string target = "'" + agent.target().name() + "'";
  std::string problems;
  for (const v1::Debugger& debugger : board.debuggers()) {
    if (!debugger.problem().empty()) absl::StrAppend(&problems, "\n", debugger.problem());
  }
  if (board.debuggers().empty() || !board.debuggers().rbegin()->problem().empty()) {
    return absl::NotFoundError(absl::StrCat(
        problems.empty() ? "neither cuda-gdb nor gdb is installed on " : "no debugger works on ",
        target, problems, "\n", kGetCudaGdb, " For CPU code alone, gdb will do."));
  }

  DebuggerChoice choice{.debugger = *board.debuggers().rbegin()};
  choice.can_stop_in_kernels = choice.debugger.cuda() && !board.gpus().empty();
  if (!choice.debugger.cuda()) {
    choice.limitation = absl::StrCat("using plain gdb ", choice.debugger.version(), " on ", target,
                                     ", so only CPU code can be debugged");
    if (wanted.empty()) absl::StrAppend(&choice.limitation, problems, "\n", kGetCudaGdb);
  } else if (board.gpus().empty()) {
    choice.limitation =
        absl::StrCat("found no GPU on ", target, ", so only CPU code can be debugged");
  }
  return choice;
}

}  // namespace jdbg::debug
