#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/manual.h"
#include "client/frontends/gdb/drop_in.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/run/runner.h"

namespace jdbg::cli {
namespace {

absl::StatusOr<int> ZeroIfOk(const absl::Status& status) {
  RETURN_IF_ERROR(status);
  if (!std::cout.flush()) return ErrnoError("write the result");
  return 0;
}

absl::StatusOr<int> Main(std::vector<std::string> words) {
  ASSIGN_OR_RETURN(Arguments arguments, ParseArguments(std::move(words)));
  // These need no project, or report a faulty jdbg.toml to the editor, at each request.
  if (!arguments.suite.empty()) return SuiteStepCommand(arguments);
  switch (arguments.verb) {
    case Verb::kNone:
      return 0;
    case Verb::kDap:
      return ZeroIfOk(DapCommand(arguments));
    case Verb::kServe:
      return ZeroIfOk(ServeCommand(arguments));
    case Verb::kManPage:
      return ZeroIfOk(PrintManPage());
    case Verb::kComplete:
      return ZeroIfOk(PrintCompletions(arguments.program_arguments));
    default:
      break;
  }
  ASSIGN_OR_RETURN(const Context context, Context::Create(std::move(arguments)));
  switch (context.arguments.verb) {
    case Verb::kTargetAdd:
      return ZeroIfOk(TargetAdd(context));
    case Verb::kTargetList:
      return ZeroIfOk(TargetList(context));
    case Verb::kTargetRemove:
      return ZeroIfOk(TargetRemove(context));
    case Verb::kBuild:
      return ZeroIfOk(BuildCommand(context));
    case Verb::kSysroot:
      return ZeroIfOk(SysrootCommand(context));
    case Verb::kDeploy:
      return ZeroIfOk(DeployCommand(context));
    case Verb::kDeploysList:
      return ZeroIfOk(DeploysList(context));
    case Verb::kDeploysRemove:
      return ZeroIfOk(DeploysRemove(context));
    case Verb::kDeploysPrune:
      return ZeroIfOk(DeploysPrune(context));
    case Verb::kRun:
      return RunCommand(context);
    case Verb::kTest:
      return TestCommand(context);
    case Verb::kDebug:
      return DebugCommand(context);
    case Verb::kPs:
      return ZeroIfOk(ProcessList(context));
    case Verb::kAttach:
      return AttachCommand(context);
    case Verb::kSessionList:
      return ZeroIfOk(SessionList(context));
    case Verb::kSessionResume:
      return SessionResume(context);
    case Verb::kSessionKill:
      return ZeroIfOk(SessionKill(context));
    case Verb::kBoardStatus:
      return ZeroIfOk(BoardStatus(context));
    case Verb::kBoardWatch:
      return ZeroIfOk(BoardWatch(context));
    case Verb::kBoardHold:
      return BoardHold(context);
    case Verb::kBoardRestore:
      return ZeroIfOk(BoardRestore(context));
    case Verb::kDoctor:
      return DoctorCommand(context);
    case Verb::kExplain:
      return ZeroIfOk(ExplainCommand(context));
    case Verb::kSymbolize:
      return ZeroIfOk(SymbolizeCommand(context));
    case Verb::kGdbHelper:
      return ZeroIfOk(GdbHelperCommand(context));
    case Verb::kSpareLink:
      return ZeroIfOk(SpareLinkCommand(context));
    case Verb::kDap:
    case Verb::kServe:
    case Verb::kManPage:
    case Verb::kComplete:
    case Verb::kNone:
      break;
  }
  return 0;
}

// Were one closed, the link to the board would take its number, and get what is meant for it.
void OpenStandardStreams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}
// Before gRPC's static initialisers, which open descriptors too.
[[gnu::section(".preinit_array"), gnu::used]] constexpr auto kAtStart = OpenStandardStreams;

}  // namespace
}  // namespace jdbg::cli

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  // An inherited SIG_IGN would have the kernel discard exit codes.
  std::signal(SIGCHLD, SIG_DFL);
  absl::StatusOr<int> code;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    code = jdbg::Path(argv[0]).filename() == "jdbg-gdb" ? jdbg::gdb::BecomeGdb(words)
                                                        : jdbg::cli::Main(words);
  } catch (const std::exception& error) {
    code = absl::InternalError(error.what());
  }
  if (!code.ok()) jdbg::ReportError(code.status());
  return code.value_or(jdbg::kExitFailed);
}
