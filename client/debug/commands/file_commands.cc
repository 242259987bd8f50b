#include "client/debug/commands/file_commands.h"

#include <fcntl.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/fd.h"
#include "base/status.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/commands/dispatch.h"
#include "client/debug/control/core.h"
#include "client/debug/control/output.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// A file name in a command: one word, or anything in quotes.
constexpr const char* kFileName = R"(("[^"]+"|'[^']+'|\S+))";

absl::Status RunWithOutputFile(CommandContext& context, const std::string& before, const Path& file,
                               const std::string& after, int open_flag) {
  Core& core = context.core;
  // One name serves them all, so the board holds at most one such file.
  const std::string scratch = core.subject().scratch_folder / "output";
  ASSIGN_OR_RETURN(const std::string text,
                   core.channel().Capture(absl::StrCat(before, " ", scratch, after)));
  RETURN_IF_ERROR(core.backend().Download(scratch, file, open_flag));
  core.output().Show(absl::StrReplaceAll(text, {{scratch, file.string()}}));
  return absl::OkStatus();
}

absl::Status WriteMemory(CommandContext& context, const std::string& command,
                         const std::string& arguments, int open_flag) {
  std::string what;
  std::string file;
  std::string after;
  if (!RE2::FullMatch(arguments,
                      absl::StrCat(R"(((?:\w+\s+)??(?:mem\w*|val\w*))\s+)", kFileName, R"((\s.*))"),
                      &what, &file, &after)) {
    return Usage(command + " [FORMAT] memory FILE START END | value FILE EXPRESSION");
  }
  return RunWithOutputFile(context, "dump " + what, context.HostPath(file), after, open_flag);
}

}  // namespace

absl::Status DumpToFile(CommandContext& context, const std::string& arguments) {
  return WriteMemory(context, "dump", arguments, O_TRUNC);
}

absl::Status AppendToFile(CommandContext& context, const std::string& arguments) {
  return WriteMemory(context, "append", arguments, O_APPEND);
}

absl::Status GenerateCoreFile(CommandContext& context, const std::string& arguments) {
  return RunWithOutputFile(context, "generate-core-file",
                           context.HostPath(arguments.empty() ? "core" : arguments), "", O_TRUNC);
}

absl::Status SaveBreakpoints(CommandContext& context, const std::string& arguments) {
  if (arguments.empty()) return Usage("save breakpoints FILE");
  return RunWithOutputFile(context, "save breakpoints", context.HostPath(arguments), "", O_TRUNC);
}

absl::Status RestoreFromFile(CommandContext& context, const std::string& arguments) {
  std::string file;
  std::string after;
  if (!RE2::FullMatch(arguments, absl::StrCat(kFileName, "(.*)"), &file, &after))
    return Usage("restore FILE [binary] [OFFSET [START [END]]]");
  return RunWithInputFile(context, "restore", context.HostPath(file), after);
}

absl::Status SetLogging(CommandContext& context, const std::string& arguments) {
  const CommandText setting(arguments);
  auto& logging = context.logging;
  Output& output = context.core.output();
  if (setting.word == "enabled")
    return SetLogging(context, setting.rest.empty() ? "on" : setting.rest);
  if (setting.word == "file" && !setting.rest.empty()) {
    logging.file = setting.rest;
  } else if (setting.word == "overwrite") {
    logging.overwrites = setting.rest != "off";
  } else if (setting.word == "redirect") {
    logging.redirects = setting.rest != "off";
  } else if (setting.word == "off") {
    output.CopyTo(Fd(), false);
  } else if (setting.word == "on") {
    if (!setting.rest.empty()) logging.file = setting.rest;
    const Path path = context.HostPath(logging.file);
    ASSIGN_OR_RETURN(
        Fd file, OpenFile(path, O_WRONLY | O_CREAT | (logging.overwrites ? O_TRUNC : O_APPEND)));
    output.Show("Copying output to " + path.string() + ".\n");
    output.CopyTo(std::move(file), logging.redirects);
  } else {
    return Usage("set logging file FILE | enabled on|off | overwrite on|off | redirect on|off");
  }
  return absl::OkStatus();
}

absl::Status RunWithInputFile(CommandContext& context, const std::string& before, const Path& file,
                              const std::string& after) {
  // gdb knows a Python script by its name.
  const std::string scratch =
      context.core.subject().scratch_folder /
      absl::StrCat(++context.scratch_files, file.extension() == ".py" ? ".py" : "");
  RETURN_IF_ERROR(context.core.backend().Upload(file, scratch));
  return RunInDebugger(context, {absl::StrCat(before, " ", scratch, after)});
}

}  // namespace jdbg::debug
