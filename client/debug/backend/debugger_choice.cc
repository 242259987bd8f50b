#include "client/debug/backend/debugger_choice.h"

#include "absl/strings/str_cat.h"
#include "proto/fields.h"

namespace jdbg::debug {
namespace {

absl::Status FirstError(const v1::DescribeResponse& board) {
  for (const v1::Finding& finding : board.findings()) {
    if (finding.severity() != v1::Finding::SEVERITY_ERROR) continue;
    return absl::FailedPreconditionError(absl::StrCat(finding.cause(), "\n", finding.fix(),
                                                      "\nFor CPU code alone, add --debugger gdb."));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DebuggerChoice> ChooseDebugger(AgentClient& agent, const std::string& wanted,
                                              const Environment& variables) {
  v1::DescribeRequest request;
  request.set_gpus(true);
  request.set_debuggers(true);
  request.set_only_debugger(wanted);
  request.set_gpu_access(true);
  *request.mutable_environment() = ToField(variables);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe(request));
  const std::string target = "'" + agent.target().name() + "'";
  std::string problems;
  for (const v1::Debugger& debugger : board.debuggers()) {
    if (!debugger.problem().empty()) absl::StrAppend(&problems, "\n", debugger.problem());
  }
  if (board.debuggers().empty() || !board.debuggers().rbegin()->problem().empty()) {
    return absl::NotFoundError(absl::StrCat(
        problems.empty() ? "neither cuda-gdb nor gdb is installed on " : "no debugger works on ",
        target, problems, "\n", kGetCudaGdb, " For CPU code alone, you can use gdb."));
  }

  DebuggerChoice choice = ChoiceOf(*board.debuggers().rbegin(), board, agent.target().name());
  if (!choice.debugger.cuda() && wanted.empty()) {
    absl::StrAppend(&choice.limitation, problems, "\n", kGetCudaGdb);
  }
  return choice;
}

DebuggerChoice ChoiceOf(const v1::Debugger& debugger, const v1::DescribeResponse& board,
                        const std::string& target_name) {
  const std::string target = "'" + target_name + "'";
  DebuggerChoice choice{.debugger = debugger,
                        .available_memory_bytes = board.available_memory_bytes()};
  choice.can_stop_in_kernels = choice.debugger.cuda() && !board.gpus().empty();
  choice.gpus.assign(board.gpus().begin(), board.gpus().end());
  if (choice.can_stop_in_kernels) {
    choice.obstacle = WithContext(FirstError(board), "cannot debug kernels on " + target);
    choice.back_end_folder = board.back_end_folder();
  } else if (!choice.debugger.cuda()) {
    choice.limitation = absl::StrCat("using plain gdb ", choice.debugger.version(), " on ", target,
                                     ", so only CPU code can be debugged");
  } else {
    choice.limitation =
        absl::StrCat("found no GPU on ", target, ", so only CPU code can be debugged");
  }
  return choice;
}

}  // namespace jdbg::debug
