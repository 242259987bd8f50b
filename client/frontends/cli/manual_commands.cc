#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/status.h"
#include "base/version.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/help.h"
#include "client/lib/target/target_store.h"

namespace jdbg::cli {
namespace {

constexpr const char* kManPageEnd = R"(.SH EXIT STATUS
\fBrun\fR exits with the program's own code, or 128+N for signal N.
.TP
.B 1
A test failed or crashed, a command of \fB\-\-batch\fR failed, or \fBdoctor\fR found an error.
.TP
.B 123
The GPU faulted, or a checker found something.
.TP
.B 124
A timeout ended the program.
.TP
.B 125
jdbg, the link or the board failed, or the command line is wrong.
.SH ENVIRONMENT
.TP
.B JDBG_TARGET
The board to use.
.TP
.B JDBG_HOME
Where jdbg keeps its state, instead of ~/.jdbg.
.TP
.B JDBG_LOG
A file to append the log of \fB\-v\fR to.
.TP
.B JDBG_HOLDER
The name under which it holds a board.
.SH SEE ALSO
The manual in /usr/share/doc/jdbg, \fBssh\fR(1) and \fBctest\fR(1).
)";

std::string AsRoff(absl::string_view text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", " "}});
}

void AddManSections(const std::string& path, const CommandHelp& command, std::string& page) {
  for (const CommandHelp& inner : command.commands)
    AddManSections(path + " " + inner.name, inner, page);
  if (!command.commands.empty()) return;
  absl::StrAppend(&page, ".SS \"", path, "\"\n", AsRoff(command.job), ".\n", AsRoff(command.remark),
                  "\n");
  for (const OptionHelp& option : command.options) {
    if (std::ranges::count(option.flags, "--help") > 0) continue;
    absl::StrAppend(&page, ".TP\n\\fB", AsRoff(absl::StrJoin(option.flags, ", ")),
                    option.flags.empty() ? "" : " ", "\\fI", AsRoff(option.value), "\\fR\n",
                    AsRoff(option.help), "\n");
  }
}

absl::StatusOr<std::vector<std::string>> TargetNames() {
  ASSIGN_OR_RETURN(const Path home, JdbgHome());
  std::vector<std::string> names = TargetStore(home).Names();
  names.emplace_back(kLocalTarget);
  return names;
}

absl::StatusOr<std::vector<std::string>> Candidates(const CommandHelp& all,
                                                    const std::vector<std::string>& words) {
  const CommandHelp* command = &all;
  std::vector<std::string> candidates;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "--") return candidates;
    const auto inner = std::ranges::find(command->commands, words[i], &CommandHelp::name);
    if (inner != command->commands.end()) command = &*inner;
  }
  const std::string before = words.size() < 2 ? "" : words[words.size() - 2];
  if (before == "-t" || before == "--target" || before == "remove") return TargetNames();
  for (const OptionHelp& option : command->options) {
    if (!option.value.empty() && std::ranges::count(option.flags, before) > 0) {
      return absl::StrContains(option.value, '|') ? absl::StrSplit(option.value, '|')
                                                  : std::vector<std::string>();
    }
    if (words.back().starts_with('-'))
      candidates.insert(candidates.end(), option.flags.begin(), option.flags.end());
  }
  for (const CommandHelp& inner : command->commands) candidates.push_back(inner.name);
  return candidates;
}

absl::Status PrintManPage(const CommandHelp& all) {
  std::string page = absl::StrCat(".TH JDBG 1 \"\" \"jdbg ", Version(), R"("
.SH NAME
jdbg \- build, deploy and debug CUDA programs on an NVIDIA Jetson
.SH SYNOPSIS
.B jdbg target add orin dev@192.168.55.1
.br
.B jdbg deploy && jdbg debug vectorAdd
.SH COMMANDS
)");
  AddManSections("jdbg", all, page);
  std::cout << page << kManPageEnd;
  return absl::OkStatus();
}

// `words` follow `jdbg`, and the last is being typed. Prints what it may become, a line each. With
// no line, the shell offers files.
absl::Status PrintCompletions(const CommandHelp& all, const std::vector<std::string>& words) {
  if (words.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> candidates, Candidates(all, words));
  for (const std::string& candidate : candidates) {
    if (candidate.starts_with(words.back())) std::cout << candidate << "\n";
  }
  return absl::OkStatus();
}

}  // namespace

// The man page and the shells' completions, both made from what --help shows. With no group, they
// are left out of that.
void AddManualCommands(CommandLine& line) {
  CLI::App& root = line.root();
  line.AddPlain(root, "print-man-page", "", 0,
                [&root](const Invocation& /*call*/) { return PrintManPage(HelpOf(root)); })
      .group("");
  line.AddPlain(
          root, "complete", "", CommandLine::kTrailing,
          [&root](const Invocation& call) { return PrintCompletions(HelpOf(root), call.trailing); })
      .group("");
}

}  // namespace jdbg::cli
