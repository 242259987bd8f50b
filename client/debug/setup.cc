#include "client/debug/setup.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/shell.h"
#include "proto/fields.h"

namespace jdbg::debug {
namespace {

// What DebuggerProcess, or gdb itself, changes and the program should not see changed.
constexpr std::array kOverridden = {"SHELL", "PATH", "LINES", "COLUMNS"};

// `set environment` trims values, and applies them to the shell that starts the program as well.
bool NeedsWrapper(const std::string& name, const std::string& value) {
  return absl::StartsWith(name, "LD_") || value.empty() ||
         absl::StripAsciiWhitespace(value) != value;
}

}  // namespace

void AddToLibraryPath(const std::string& folder, const Environment& login, Launch& launch) {
  constexpr const char* kName = "LD_LIBRARY_PATH";
  if (folder.empty()) return;
  launch.variables.emplace(kName, ValueOf(login, kName));
  AppendToPath(folder, kName, launch.variables);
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

std::string LoadCommand(const Path& program) {
  return absl::StrCat(
      "file \"", absl::StrReplaceAll(program.string(), {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

std::vector<std::string> Preferences() {
  return {"set target-async on",  // The name of mi-async before gdb 7.8.
          "set mi-async on", "set confirm off", "set pagination off", "set width 0",
          // A kernel in a library that is loaded late has no address yet.
          "set breakpoint pending on",
          // So that the host can find each file that the debugger names.
          "set filename-display absolute", "set debuginfod enabled off"};
}

absl::StatusOr<std::vector<std::string>> ProgramCommands(const Launch& launch,
                                                         const Environment& login,
                                                         const std::string& terminal) {
  // gdb hands the path to a shell, and does not quote it for these.
  if (launch.program.string().find_first_of("`|\\") != std::string::npos) {
    return absl::InvalidArgumentError("gdb cannot start " + launch.program.string() +
                                      "\nRename it so that its path has no ` | or \\.");
  }
  std::vector<std::string> commands;
  Environment variables = launch.variables;
  for (const char* name : kOverridden) {
    commands.push_back(absl::StrCat("unset environment ", name));
    if (login.contains(name)) variables.emplace(name, login.at(name));
  }
  std::string exports;
  for (const auto& [name, value] : variables) {
    if (NeedsWrapper(name, value)) {
      absl::StrAppend(&exports, "export ", ShellQuote(absl::StrCat(name, "=", value)), "; ");
    } else {
      commands.push_back(absl::StrCat("set environment ", name, "=", value));
    }
  }
  if (!terminal.empty()) commands.push_back("set inferior-tty " + terminal);
  if (terminal.empty() || !exports.empty()) {
    // The redirections come first, so that one in the user's `run` still wins.
    commands.push_back(absl::StrCat("set exec-wrapper ",
                                    terminal.empty() ? "0<&3 1>&4 2>&5 3<&- 4>&- 5>&- " : "",
                                    "/bin/sh -c ", ShellQuote(exports + R"(exec "$0" "$@")")));
  }
  commands.push_back("set args " + ShellJoin(launch.arguments));
  commands.push_back(LoadCommand(launch.program));
  return commands;
}

}  // namespace jdbg::debug
