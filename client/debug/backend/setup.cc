#include "client/debug/backend/setup.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/shell.h"
#include "proto/fields.h"
#include "proto/manifest.h"

namespace jdbg::debug {
namespace {

// What DebuggerProcess, or gdb itself, changes and the program should not see changed.
constexpr std::array kOverridden = {"SHELL", "PATH", "LINES", "COLUMNS"};

// `set environment` trims values, and applies them to the shell that starts the program as well.
bool NeedsWrapper(const std::string& name, const std::string& value) {
  return absl::StartsWith(name, "LD_") || value.empty() ||
         absl::StripAsciiWhitespace(value) != value;
}

// The program's environment: console commands, and a shell's for the rest.
struct SplitEnvironment {
  std::vector<std::string> commands;
  std::string exports;
};

SplitEnvironment SplitVariables(const Launch& launch, const Environment& login) {
  SplitEnvironment split;
  Environment variables = launch.variables;
  for (const char* name : kOverridden) {
    split.commands.push_back(absl::StrCat("unset environment ", name));
    if (login.contains(name)) variables.emplace(name, login.at(name));
  }
  for (const auto& [name, value] : variables) {
    if (NeedsWrapper(name, value)) {
      absl::StrAppend(&split.exports, "export ", ShellQuote(absl::StrCat(name, "=", value)), "; ");
    } else {
      split.commands.push_back(absl::StrCat("set environment ", name, "=", value));
    }
  }
  // The agent has set it for the debugger, if it could provide the library.
  if (launch.loads_recorder) {
    split.exports +=
        R"([ -z "$JDBG_RECORDER" ] || export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$JDBG_RECORDER"; )"
        "unset JDBG_RECORDER; ";
  }
  return split;
}

std::string Wrapper(const Launch& launch, const std::string& exports, bool takes_descriptors) {
  // The script is named here, so that `run ARGUMENTS` keeps it.
  const std::string program = launch.interpreter.empty() ? R"("$0")"
                                                         : ShellJoin(launch.interpreter) + " " +
                                                               ShellQuote(launch.program.string());
  // The redirections come first, so that one in the user's `run` still wins.
  return absl::StrCat(takes_descriptors ? "0<&3 1>&4 2>&5 3<&- 4>&- 5>&- " : "", "/bin/sh -c ",
                      ShellQuote(absl::StrCat(exports, "exec ", program, R"( "$@")")));
}

// gdb hands the path to a shell, and does not quote it for these.
absl::Status CheckProgramPath(const Path& program) {
  if (program.string().find_first_of("`|\\") == std::string::npos) return absl::OkStatus();
  return absl::InvalidArgumentError("gdb cannot start " + program.string() +
                                    "\nRename it so that its path has no ` | or \\.");
}

std::string InQuotes(const std::string& word) {
  return absl::StrCat("\"", absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

}  // namespace

void AddToLibraryPath(const std::string& folder, const Environment& login, Launch& launch) {
  constexpr const char* kName = "LD_LIBRARY_PATH";
  if (folder.empty()) return;
  launch.variables.emplace(kName, ValueOf(login, kName));
  AppendToPath(folder, kName, launch.variables);
}

absl::Status MoveLaunch(const Path& program, bool has_server, Launch& launch) {
  const Environment before = launch.variables;
  if (launch.pin) {
    const auto folder_of = [&](const std::string& path) {
      return path.substr(0, path.size() - launch.pin->program().size() - 1);
    };
    RedirectSearchPaths(folder_of(launch.program), folder_of(program), launch.folder,
                        launch.variables);
  }
  launch.program = program;
  if (!has_server ||
      ValueOf(before, "LD_LIBRARY_PATH") == ValueOf(launch.variables, "LD_LIBRARY_PATH"))
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      "LD_LIBRARY_PATH leads to another build of this project, which still runs\nEnd that session "
      "and "
      "start this one again, or use --debugger-on board.");
}

v1::Process DebuggerProcess(const Path& debugger, const Environment& login, const Launch& launch) {
  Environment environment = login;
  // gdb starts the program through $SHELL, and our quoting is for sh.
  environment["SHELL"] = "/bin/sh";
  // cuda-gdb disassembles with the cuobjdump and nvdisasm that lie beside it.
  absl::StrAppend(&environment["PATH"], ":", debugger.parent_path().string());
  // cuda-gdb and the program's driver meet in this folder.
  if (launch.variables.contains("TMPDIR")) environment["TMPDIR"] = launch.variables.at("TMPDIR");

  v1::Process process;
  *process.mutable_arguments() =
      ToField(std::vector<std::string>{debugger, "--nx", "--quiet", "--interpreter=mi2"});
  *process.mutable_environment() = ToField(environment);
  process.set_folder(launch.folder);
  return process;
}

v1::Process ServerProcess(const Path& server, const Environment& login, const Launch& launch) {
  v1::Process process = DebuggerProcess(server, login, launch);
  *process.mutable_arguments() = ToField(std::vector<std::string>{
      server, "--multi", "--once", "--wrapper",
      Wrapper(launch, SplitVariables(launch, login).exports, true), "--", "-"});
  return process;
}

void PrepareToAttach(v1::Process& debugger) {
  // These cannot be changed once there is a process, or are wanted before its libraries are read.
  for (const char* command :
       {"set target-async on", "set mi-async on", "set confirm off", "set pagination off"}) {
    debugger.add_arguments("-iex");
    debugger.add_arguments(command);
  }
}

Path WorkingFolderOf(const v1::RunningProcess& process) {
  return absl::StrCat("/proc/", process.pid(), "/cwd");
}

void AddAttachment(const v1::RunningProcess& process, v1::Process& debugger) {
  // cuda-gdb and the process's driver meet in this folder.
  std::vector<std::string> words = {"env", "TMPDIR=" + process.access().temp_folder()};
  words.insert(words.end(), debugger.arguments().begin(), debugger.arguments().end());
  const std::string folder = absl::StrCat("/proc/", process.pid());
  if (!process.container().empty()) {
    words.insert(words.end(), {"-iex", "set sysroot " + folder + "/root"});
  }
  // It may have loaded a library by a relative path, and may have left that folder since.
  words.insert(words.end(),
               {"-iex", "cd " + WorkingFolderOf(process).string(), "-iex",
                "set solib-search-path " + absl::StrJoin(process.access().library_folders(), ":")});
  // A call that is interrupted must not stay on its stack.
  words.insert(words.end(), {"-iex", "set unwindonsignal on"});
  // This is the file that it runs, even after a deploy has replaced that.
  words.insert(words.end(), {folder + "/exe", "-p", std::to_string(process.pid())});
  *debugger.mutable_arguments() = ToField(words);
}

std::string LoadCommand(const Path& program) { return "file " + InQuotes(program.string()); }

std::vector<std::string> Preferences() {
  return {"set target-async on",  // The name of mi-async before gdb 7.8.
          "set mi-async on", "set confirm off", "set pagination off", "set width 0",
          // A kernel in a library that is loaded late has no address yet.
          "set breakpoint pending on",
          // So that the host can find each file that the debugger names.
          "set filename-display absolute", "set debuginfod enabled off",
          // It would read the whole program from a server, to compare it with the copy here.
          "set exec-file-mismatch off",
          // The debugger tells when the user turns it on.
          "set print thread-events off",
          // `step` does not enter the standard library or Eigen.
          "skip -gfile include/c++/*/*", "skip -gfile include/c++/*/*/*",
          "skip -rfunction ^Eigen::",
          // Nor a compiled condition.
          "skip -rfunction ^jdbg_probes::"};
}

absl::StatusOr<std::vector<std::string>> ProgramCommands(const Launch& launch,
                                                         const Environment& login,
                                                         const std::string& terminal) {
  RETURN_IF_ERROR(CheckProgramPath(launch.program));
  SplitEnvironment variables = SplitVariables(launch, login);
  std::vector<std::string> commands = std::move(variables.commands);
  if (!terminal.empty()) commands.push_back("set inferior-tty " + terminal);
  if (terminal.empty() || !variables.exports.empty() || !launch.interpreter.empty()) {
    commands.push_back("set exec-wrapper " + Wrapper(launch, variables.exports, terminal.empty()));
  }
  commands.push_back("set args " + ShellJoin(launch.arguments));
  commands.push_back(
      LoadCommand(launch.interpreter.empty() ? launch.program : Path(launch.interpreter.front())));
  return commands;
}

std::vector<std::string> ConnectCommands(const Launch& launch, const Environment& login,
                                         const Path& root, const Path& socket) {
  std::vector<std::string> commands = SplitVariables(launch, login).commands;
  commands.insert(
      commands.end(),
      {"set sysroot " + root.string(),
       // The link may be down for minutes.
       "set remotetimeout unlimited",
       // The host's copies are the same builds, so code need not be read from the board.
       "set trust-readonly-sections on", "target extended-remote " + socket.string()});
  return commands;
}

absl::StatusOr<std::string> RemoteProgramCommand(const Path& program) {
  RETURN_IF_ERROR(CheckProgramPath(program));
  return "set remote exec-file " + program.string();
}

absl::StatusOr<std::vector<std::string>> RemoteCommands(const Launch& launch,
                                                        const Environment& login, const Path& root,
                                                        const Path& socket, const Path& program) {
  // No shell reads these. gdb splits them itself, and takes a backslash so in any quotes.
  std::string arguments;
  for (const std::string& argument : launch.arguments) {
    absl::StrAppend(&arguments, " ", InQuotes(argument));
  }
  ASSIGN_OR_RETURN(const std::string choose_program, RemoteProgramCommand(launch.program));
  std::vector<std::string> commands = ConnectCommands(launch, login, root, socket);
  commands.insert(commands.begin(), {"set args" + arguments, choose_program});
  commands.push_back(LoadCommand(program));
  return commands;
}

}  // namespace jdbg::debug
