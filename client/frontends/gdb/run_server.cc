#include "client/frontends/gdb/run_server.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/environment.h"
#include "base/fd.h"
#include "base/shell.h"
#include "base/status.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "client/debug/backend/known_failures.h"
#include "client/debug/backend/remote_server.h"
#include "client/debug/backend/setup.h"
#include "client/frontends/gdb/drop_in.h"
#include "client/frontends/terminal/input_forwarder.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/mi/record.h"
#include "client/lib/target/remote_session.h"
#include "re2/re2.h"

namespace jdbg::gdb {
namespace {

// gdb has no command that fails with a message, so an unknown one ends the `run`.
std::string RefusalScript(const absl::Status& error) {
  return absl::StrCat(
      "echo jdbg: error: ",
      absl::StrReplaceAll(Printable(error.message()), {{"\\", "\\\\"}, {"\n", "\\n  "}}),
      "\\n\njdbg-could-not-do-that\n");
}

// Before each start, gdb tells the helper its program and terminal, waits, and obeys the answer.
// Hooks also run for MI's -exec-run.
std::string HooksScript(const Path& answer) {
  std::string script = absl::StrCat(
      "set breakpoint pending on\nset exec-file-mismatch off\n",
      // It would take a process of this machine.
      "define hook-attach\n",
      RefusalScript(
          absl::UnimplementedError("jdbg-gdb does not attach\nUse `jdbg attach` or `jdbg dap`.")),
      "end\n");
  // Ctrl-C may end the wait. So no old answer is left to obey, and each has its shell's number.
  const std::string ask = absl::StrCat("(rm -f ", ShellQuote(answer.string()),
                                       "; cat; echo jdbg-run $$; grep -qx $$ <&1)");
  for (const char* command : {"run", "start", "starti"}) {
    absl::StrAppend(&script, "define hook-", command, "\n");
    for (const std::string& question : std::vector<std::string>{
             "info files | sed -n 1p", "info connections | cat", "show inferior-tty | " + ask}) {
      // Under MI, they would answer in MI.
      absl::StrAppend(&script, "interpreter-exec console ",
                      mi::Quote(absl::StrCat("pipe ", question, " >&", kHelperSocket)), "\n");
    }
    absl::StrAppend(&script, "source ", answer.string(), "\nend\n");
  }
  return script;
}

class RunServer {
 public:
  RunServer(AgentClient& board, const RunServerOptions& options, Path folder)
      : board_(board), options_(options), folder_(std::move(folder)) {}

  ~RunServer() {
    // Without its debugger, the server quits by itself, and the last output arrives.
    if (server_ != nullptr) server_->session().WaitFor(absl::Seconds(1));
  }

  // Returns gdb's commands.
  absl::StatusOr<std::vector<std::string>> PrepareRun(const std::string& request) {
    static const LazyRE2 kProgram = {R"re(Symbols from "(.+)"\.\n)re", RE2::Latin1};
    static const LazyRE2 kTerminal = {R"re(being debugged is "(.+)"\.\n)re", RE2::Latin1};
    std::string program;
    if (!RE2::PartialMatch(request, *kProgram, &program)) {
      return absl::FailedPreconditionError("no program is loaded\nName one with `file PATH`.");
    }
    RETURN_IF_ERROR(options_.choice.obstacle);
    input_.reset();
    keys_.reset();
    std::string terminal;
    if (RE2::PartialMatch(request, *kTerminal, &terminal)) RETURN_IF_ERROR(UseTerminal(terminal));

    ASSIGN_OR_RETURN(Launch launch, options_.prepare(program, isatty(STDOUT_FILENO) != 0));
    std::vector<std::string> commands;
    if (!absl::StrContains(request, "extended-remote") || server_ == nullptr ||
        server_->session().WaitFor(absl::ZeroDuration())) {
      ASSIGN_OR_RETURN(commands, Connect(launch));
    }
    if (launch.pin) {
      ASSIGN_OR_RETURN(const Path pinned,
                       board_.Repin(server_->session().opened().id(), launch.pin));
      RETURN_IF_ERROR(debug::MoveLaunch(pinned, /*has_server=*/true, launch));
    }
    RETURN_IF_ERROR(server_->root().ProvideProgram(launch.program).status());
    ASSIGN_OR_RETURN(commands.emplace_back(), debug::RemoteProgramCommand(launch.program));

    commands.emplace_back(debug::kStartWithShell);
    RemoteSession& session = server_->session();
    if (!terminal.empty()) {
      input_.emplace(
          [&session] { return session.HasRoom(v1::STREAM_PROGRAM_INPUT); },
          [&session](absl::string_view typed) { session.Send(v1::STREAM_PROGRAM_INPUT, typed); });
    } else if (!launch.terminal) {
      session.CloseInput(v1::STREAM_PROGRAM_INPUT);
    }
    return commands;
  }

 private:
  // The IDE's terminal for the program stands in for the one on the board.
  absl::Status UseTerminal(const Path& path) {
    ASSIGN_OR_RETURN(const Fd terminal, OpenFile(path, O_RDWR | O_NOCTTY));
    dup2(terminal.get(), STDIN_FILENO);
    dup2(terminal.get(), STDOUT_FILENO);
    keys_.emplace(KeyPassthrough::Signals::kOnBoard);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> Connect(Launch& launch) {
    server_.reset();
    const Environment& login = board_.login_environment();
    debug::AddToLibraryPath(options_.choice.back_end_folder, login, launch);
    RETURN_IF_ERROR(options_.ask_for_lease(launch));
    ASSIGN_OR_RETURN(server_, debug::RemoteServer::Start(
                                  board_, options_.choice, launch,
                                  {.folder = folder_,
                                   .jdbg_home = options_.jdbg_home,
                                   .handlers = {.on_output = ShowOutput, .on_end = ShowEnd},
                                   .on_warning = Warn}));
    return debug::ConnectCommands(launch, login, server_->root().folder(), server_->socket());
  }

  static void ShowOutput(v1::Stream stream, absl::string_view data) {
    if (const absl::Status failure = debug::FindKnownFailure(data); !failure.ok()) {
      ReportError(failure);
    }
    // The server tells of its own doings there.
    if (stream == v1::STREAM_DEBUGGER_ERRORS) return;
    std::ignore =
        WriteAll(stream == v1::STREAM_PROGRAM_ERRORS ? STDERR_FILENO : STDOUT_FILENO, data);
  }

  static void ShowEnd(const RemoteSession::Outcome& outcome) {
    if (!outcome.ok()) ReportError(outcome.status());
  }

  AgentClient& board_;
  const RunServerOptions& options_;
  const Path folder_;
  std::unique_ptr<debug::RemoteServer> server_;
  std::optional<KeyPassthrough> keys_;
  std::optional<InputForwarder> input_;
};

}  // namespace

absl::Status ServeRuns(AgentClient& board, const RunServerOptions& options) {
  // These are meant for gdb. Its end is what ends the helper.
  for (const int signal : {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGTSTP}) std::signal(signal, SIG_IGN);
  ASSIGN_OR_RETURN(const TempFolder folder,
                   TempFolder::Create(std::filesystem::temp_directory_path()));
  const Path hooks = folder.path() / "hooks.gdb";
  const Path answer = folder.path() / "run.gdb";
  RETURN_IF_ERROR(ReplaceFile(hooks, HooksScript(answer)));
  RunServer server(board, options, folder.path());
  // What gdb's `shell` has started may keep the socket open after gdb.
  const Fd gdb(static_cast<int>(syscall(SYS_pidfd_open, getppid(), 0)));
  static const LazyRE2 kRequest = {R"((?s)^(.*?\n)jdbg-run (\d+\n))", RE2::Latin1};
  const std::string end(1, '\0');
  std::string unread;
  for (std::string reply = absl::StrCat(options.choice.debugger.path(), end, hooks.string(), end);
       WriteAll(kHelperSocket, reply);) {
    std::string request;
    while (!RE2::PartialMatch(unread, *kRequest, &request, &reply)) {
      if (WaitReadable({gdb.get(), kHelperSocket}) != kHelperSocket) return absl::OkStatus();
      const std::string more = ReadSome(kHelperSocket).value_or("");
      if (more.empty()) return absl::OkStatus();
      unread += more;
    }
    RE2::Replace(&unread, *kRequest, "");
    const absl::StatusOr<std::vector<std::string>> commands = server.PrepareRun(request);
    RETURN_IF_ERROR(ReplaceFile(answer, commands.ok() ? absl::StrJoin(*commands, "\n") + "\n"
                                                      : RefusalScript(commands.status())));
  }
  return absl::OkStatus();
}

}  // namespace jdbg::gdb
