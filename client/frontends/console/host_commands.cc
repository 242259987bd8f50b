#include "client/frontends/console/host_commands.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/mman.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/shell.h"

namespace jdbg::console {
namespace {

// A file name in a command: one word, or anything in quotes.
constexpr const char* kFileName = R"(("[^"]+"|'[^']+'|\S+))";

absl::Status Usage(absl::string_view form) {
  return absl::InvalidArgumentError(absl::StrCat("Usage: ", form));
}

// As in gdb, a shell command that fails is not a failed debugger command.
absl::Status RunShell(const std::string& script, int input = STDIN_FILENO) {
  const std::string chosen = GetEnv("SHELL");
  Command shell{.arguments = {chosen.empty() ? "/bin/sh" : chosen},
                .fds = {input, STDOUT_FILENO, STDERR_FILENO}};
  if (!script.empty()) shell.arguments.insert(shell.arguments.end(), {"-c", script});
  return Run(shell).status();
}

bool IsTextInterface(const CommandText& command) {
  return command.word == "tui" || command.Is("layout", 2) || command.Is("winheight", 3) ||
         command.Is("focus", 3) || command.word == "-";
}

}  // namespace

Path HostPath(const std::string& typed) {
  const bool is_quoted =
      typed.size() >= 2 && typed.front() == typed.back() && absl::StrContains("\"'", typed.front());
  const std::string name = is_quoted ? typed.substr(1, typed.size() - 2) : typed;
  return absl::StartsWith(name, "~/") ? GetEnv("HOME") + name.substr(1) : name;
}

std::optional<absl::Status> HostCommands::TryRun(const CommandText& command) {
  const std::string& rest = command.rest;
  if (auto status = TrySourceCommand(command)) return status;
  if (auto status = TryFileCommand(command)) return status;
  if (command.word == "!" || command.Is("shell", 3)) return RunShell(rest);
  if (command.word == "make") return RunShell("make " + rest);
  if (command.word == "|" || command.word == "pipe") return Pipe(rest);
  if (command.word == "set") return TrySet(CommandText(rest));
  if (IsTextInterface(command)) {
    return absl::UnimplementedError(
        "gdb's text interface needs the debugger's own terminal, which jdbg's console is not. Use "
        "`list` and `display`.");
  }
  return std::nullopt;
}

std::optional<absl::Status> HostCommands::TrySourceCommand(const CommandText& command) {
  const std::string& rest = command.rest;
  if (command.Is("list", 1)) return source_.List(debugger_, rest);
  if (command.Is("search", 3) || command.word == "fo" || command.Is("forward-search", 3)) {
    return source_.Search(debugger_, rest, /*backwards=*/false);
  }
  if (command.word == "rev" || command.Is("reverse-search", 10)) {
    return source_.Search(debugger_, rest, /*backwards=*/true);
  }
  if (command.Is("directory", 3)) {
    for (absl::string_view folder : absl::StrSplit(rest, ':', absl::SkipEmpty())) {
      const Path root = HostPath(std::string(folder));
      if (!IsFolder(root))
        return absl::NotFoundError(root.string() + " is not a folder on this machine.");
      source_.AddRoot(root);
    }
    return absl::OkStatus();
  }
  if (command.Is("edit", 2)) return Edit(rest);
  return std::nullopt;
}

std::optional<absl::Status> HostCommands::TryFileCommand(const CommandText& command) {
  const std::string& rest = command.rest;
  if (command.Is("dump", 2) || command.Is("append", 3)) return Dump(command);
  if (command.word == "gcore" || command.Is("generate-core-file", 3)) {
    return RunWithOutputFile("generate-core-file", rest.empty() ? "core" : HostPath(rest), "",
                             O_TRUNC);
  }
  if (const CommandText what(rest); command.word == "save" && what.Is("breakpoints", 1)) {
    if (what.rest.empty()) return Usage("save breakpoints FILE");
    return RunWithOutputFile("save breakpoints", HostPath(what.rest), "", O_TRUNC);
  }
  if (command.Is("restore", 5)) {
    std::string file;
    std::string after;
    if (!RE2::FullMatch(rest, absl::StrCat(kFileName, "(.*)"), &file, &after)) {
      return Usage("restore FILE [binary] [OFFSET [START [END]]]");
    }
    return RunWithInputFile("restore", HostPath(file), after);
  }
  return std::nullopt;
}

std::optional<absl::Status> HostCommands::TrySet(const CommandText& setting) {
  if (setting.Is("logging", 3)) return SetLogging(CommandText(setting.rest));
  if (setting.Is("listsize", 4)) {
    int lines = 0;
    if (setting.rest != "unlimited" && !absl::SimpleAtoi(setting.rest, &lines)) {
      return Usage("set listsize LINES|unlimited");
    }
    source_.SetListSize(lines);
    return absl::OkStatus();
  }
  if (setting.Is("substitute-path", 3)) {
    const auto paths = ShellSplit(setting.rest);
    if (!paths.ok() || paths->size() != 2) return Usage("set substitute-path FROM TO");
    source_.AddSubstitution(paths->front(), HostPath(paths->back()));
    return absl::OkStatus();
  }
  return std::nullopt;
}

absl::Status HostCommands::SetLogging(const CommandText& setting) {
  if (setting.word == "enabled")
    return SetLogging(CommandText(setting.rest.empty() ? "on" : setting.rest));
  if (setting.word == "file" && !setting.rest.empty()) {
    log_file_ = HostPath(setting.rest);
  } else if (setting.word == "overwrite") {
    log_overwrites_ = setting.rest != "off";
  } else if (setting.word == "redirect") {
    log_redirects_ = setting.rest != "off";
  } else if (setting.word == "off") {
    printer_.SetLog(Fd(), false);
  } else if (setting.word == "on") {
    if (!setting.rest.empty()) log_file_ = HostPath(setting.rest);
    ASSIGN_OR_RETURN(
        Fd file, OpenFile(log_file_, O_WRONLY | O_CREAT | (log_overwrites_ ? O_TRUNC : O_APPEND)));
    printer_.Show("Copying output to " + log_file_.string() + ".\n");
    printer_.SetLog(std::move(file), log_redirects_);
  } else {
    return Usage("set logging file FILE | enabled on|off | overwrite on|off | redirect on|off");
  }
  return absl::OkStatus();
}

absl::Status HostCommands::Pipe(std::string arguments) {
  std::string delimiter = "|";
  if (std::string rest; RE2::FullMatch(arguments, R"(-d\s+(\S+)\s+(.*))", &delimiter, &rest)) {
    arguments = rest;
  }
  const size_t split = arguments.find(delimiter);
  if (split == std::string::npos) return Usage("pipe [-d DELIMITER] COMMAND | SHELL_COMMAND");
  ASSIGN_OR_RETURN(const std::string text, debugger_.Capture(arguments.substr(0, split)));
  const Fd input(memfd_create("pipe", MFD_CLOEXEC));
  if (!WriteAll(input.get(), text) || lseek(input.get(), 0, SEEK_SET) != 0) {
    return ErrnoError("hold the command's output");
  }
  return RunShell(arguments.substr(split + delimiter.size()), input.get());
}

absl::Status HostCommands::Edit(const std::string& location) {
  ASSIGN_OR_RETURN(const debug::SourceLocation place, source_.FindOnHost(debugger_, location));
  const std::string editor = GetEnv("EDITOR");
  return RunShell(absl::StrCat(editor.empty() ? "vi" : editor, " +", place.line, " ",
                               ShellQuote(std::filesystem::absolute(place.file).string())));
}

absl::Status HostCommands::Dump(const CommandText& command) {
  std::string what;
  std::string file;
  std::string after;
  if (!RE2::FullMatch(command.rest,
                      absl::StrCat(R"(((?:\w+\s+)??(?:mem\w*|val\w*))\s+)", kFileName, R"((\s.*))"),
                      &what, &file, &after)) {
    return Usage(command.word + " [FORMAT] memory FILE START END | value FILE EXPRESSION");
  }
  return RunWithOutputFile("dump " + what, HostPath(file), after,
                           command.Is("append", 3) ? O_APPEND : O_TRUNC);
}

absl::Status HostCommands::RunWithInputFile(const std::string& before, const Path& file,
                                            const std::string& after) {
  // gdb knows a Python script by its name.
  const std::string scratch =
      debugger_.ScratchPath(absl::StrCat(++scratch_files_, file.extension() == ".py" ? ".py" : ""));
  RETURN_IF_ERROR(agent_.Upload(file, scratch));
  return debugger_.Execute({absl::StrCat(before, " ", scratch, after)});
}

absl::Status HostCommands::RunWithOutputFile(const std::string& before, const Path& file,
                                             const std::string& after, int open_flag) {
  // One name serves them all, so the board holds at most one such file.
  const std::string scratch = debugger_.ScratchPath("output");
  ASSIGN_OR_RETURN(const std::string text,
                   debugger_.Capture(absl::StrCat(before, " ", scratch, after)));
  RETURN_IF_ERROR(agent_.DownloadTo(scratch, file, open_flag));
  printer_.Show(absl::StrReplaceAll(text, {{scratch, file.string()}}));
  return absl::OkStatus();
}

}  // namespace jdbg::console
