#include "client/debug/commands/shell_commands.h"

#include <sys/mman.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/environment.h"
#include "base/fd.h"
#include "base/process_kill.h"
#include "base/shell.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "client/debug/control/core.h"
#include "client/debug/inspect/types.h"
#include "proto/protocol.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

constexpr absl::Duration kShellPollTime = absl::Milliseconds(5);

// The session goes on handling the debugger's output meanwhile.
absl::Status AwaitShell(CommandContext& context, const Command& command, int output) {
  Core& core = context.core;
  ASSIGN_OR_RETURN(Subprocess shell, Subprocess::Start(command));
  for (bool has_exited = false;;) {
    if (WaitReadable({output}, absl::ZeroDuration()) && (has_exited || !core.events().is_full())) {
      core.output().Show(ReadSome(output, kStreamWindowBytes).value_or(""));
    }
    if (has_exited) return absl::OkStatus();
    has_exited = shell.WaitFor(kShellPollTime).has_value();
    core.loop().Poll();
    // At a terminal, Ctrl-C is for the shell to deal with.
    const absl::Status cancelled = core.loop().CheckMaySend();
    if (!has_exited && !cancelled.ok() && (output != kNullFd || core.loop().is_closed())) {
      KillProcessTree(shell.pid());
      return cancelled;
    }
  }
}

// As in gdb, a shell command that fails is not a failed debugger command.
absl::Status RunScriptInShell(CommandContext& context, const std::string& script,
                              int input = kNullFd) {
  const std::string chosen = GetEnv("SHELL");
  Command shell{.arguments = {chosen.empty() ? "/bin/sh" : chosen}, .folder = context.folder};
  if (!script.empty()) shell.arguments.insert(shell.arguments.end(), {"-c", script});
  if (context.lend_terminal) {
    shell.fds = {input == kNullFd ? STDIN_FILENO : input, STDOUT_FILENO, STDERR_FILENO};
    return context.lend_terminal([&] { return AwaitShell(context, shell, kNullFd); });
  }
  ASSIGN_OR_RETURN(const Pipe output, MakePipe());
  shell.fds = {input, output.write.get(), output.write.get()};
  return AwaitShell(context, shell, output.read.get());
}

}  // namespace

absl::Status RunShell(CommandContext& context, const std::string& arguments) {
  return RunScriptInShell(context, arguments);
}

absl::Status RunMake(CommandContext& context, const std::string& arguments) {
  return RunScriptInShell(context, "make " + arguments);
}

absl::Status PipeToShell(CommandContext& context, const std::string& arguments) {
  std::string delimiter = "|";
  std::string rest = arguments;
  RE2::FullMatch(arguments, R"(-d\s+(\S+)\s+(.*))", &delimiter, &rest);
  const size_t split = rest.find(delimiter);
  if (split == std::string::npos) return Usage("pipe [-d DELIMITER] COMMAND | SHELL_COMMAND");
  ASSIGN_OR_RETURN(const std::string text, context.core.channel().Capture(rest.substr(0, split)));
  const Fd input(memfd_create("pipe", MFD_CLOEXEC));
  if (!WriteAll(input.get(), text) || lseek(input.get(), 0, SEEK_SET) != 0)
    return ErrnoError("hold the command's output");
  return RunScriptInShell(context, rest.substr(split + delimiter.size()), input.get());
}

absl::Status EditSource(CommandContext& context, const std::string& arguments) {
  if (!context.lend_terminal)
    return absl::FailedPreconditionError("`edit` needs the console's terminal.");
  ASSIGN_OR_RETURN(const SourceLocation place, context.source.FindOnHost(arguments));
  const std::string editor = GetEnv("EDITOR");
  return RunScriptInShell(context,
                          absl::StrCat(editor.empty() ? "vi" : editor, " +", place.line, " ",
                                       ShellQuote(std::filesystem::absolute(place.file).string())));
}

}  // namespace jdbg::debug
