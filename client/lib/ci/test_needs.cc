#include "client/lib/ci/test_needs.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/elf_image.h"
#include "base/text.h"
#include "client/lib/ci/alias_path.h"

namespace jdbg::ci {
namespace {

constexpr int kShellCodeOfMissingCommand = 127;

// The lines of output that sound like a file that could not be opened.
std::string ListComplaints(const std::string& output) {
  static const LazyRE2 kComplaint = {
      "(?i)no such|not found|not exist|cannot|can't|could not|couldn't|unable|fail|missing|no "
      "rule"};
  std::vector<std::string> lines = SplitLines(output);
  std::erase_if(lines,
                [](const std::string& line) { return !RE2::PartialMatch(line, *kComplaint); });
  return absl::StrJoin(lines, "\n");
}

bool MentionsFile(const std::string& text, const std::string& name) {
  return RE2::PartialMatch(
      text, RE2(absl::StrCat("(^|[^\\w.-])", RE2::QuoteMeta(name), "($|[^\\w.-]|\\.\\s|\\.$)"),
                RE2::Latin1));
}

// A file that the command or its complaints name, which the host has and the board lacks.
std::string FindHostOnlyFile(AgentClient& agent, const Path& folder, const std::string& text) {
  std::vector<std::string> paths =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n=,;:'\"`<>()"), absl::SkipEmpty());
  for (std::string& path : paths) path = (folder / path).lexically_normal();
  // A log that the host has is the output of some earlier run.
  std::erase_if(paths, [](const std::string& path) {
    return path.starts_with("/proc/") || path.starts_with("/sys/") || path.ends_with(".log") ||
           !IsFile(path);
  });
  if (paths.empty()) return "";
  const std::vector<BoardFile> there = agent.Identify(paths).value_or(std::vector<BoardFile>());
  for (size_t index = 0; index < there.size(); ++index) {
    if (there[index].real_path().empty()) return paths[index];
  }
  return "";
}

// As a shell, `cmake -E`, the loader and Python say it.
bool NamesMissingCommand(const std::string& output) {
  static const LazyRE2 kMissing = {
      R"((?m)^\S+: (line )?\d+: .*: (command )?not found$|^No such file or directory$|^(\S*/)?env: |Exec format error|)"
      R"(: cannot execute|error while loading shared libraries|No module named)"};
  return RE2::PartialMatch(output, *kMissing);
}

// What a test has given or shown, in which the name of a file that it wanted may stand.
struct Traces {
  bool Name(const Path& root, const std::string& path) const {
    const std::string whole = root / path;
    return MentionsFile(complaints, Path(path).filename()) ||
           (host_only + "/").starts_with(whole + "/") ||
           (!path.ends_with(".log") &&
            (std::ranges::count(command, whole) > 0 || MentionsFile(constants, whole))) ||
           absl::StrContains(constants, '\0' + path + "/");
  }

  std::vector<std::string> command;
  std::string complaints;
  std::string host_only;
  // Of the test's own program.
  std::string constants;
};

}  // namespace

bool NeedsHost(const std::vector<std::string>& command) {
  static const LazyRE2 kBuildTool = {
      R"re((?s)(?:\S*/)?(?:(?:ba|da)?sh -c (?:\S*/)?)?(?:! +(?:\S*/)?)?)re"
      R"re((?:(?:[\w.]+-)*(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+|clang-tidy|clang-format|nvcc)(?:-[\d.]+)?(?: .*)?|)re"
      R"re((?:g?make|ninja)(?: .*)?|cmake(?: .*)? (?:--build|--install|-S|-B)(?:[ /].*)?|ctest .*--build-and-test.*))re",
      RE2::Latin1};
  if (command.empty()) return false;
  std::vector<std::string> words = command;
  words.front() = Path(words.front()).filename();
  return RE2::FullMatch(absl::StrJoin(words, " "), *kBuildTool);
}

bool CouldNotStartCommand(const v1::TestResult& result) {
  return result.exit_code() == kShellCodeOfMissingCommand && NamesMissingCommand(result.output());
}

std::string FindMissingInput(AgentClient& agent, const suite::Plan& plan, const suite::Test& test,
                             const v1::TestResult& result) {
  const AliasPath alias(plan.project_root());
  const std::string complaints = ListComplaints(result.output());
  // The first word has been started, if need be from the board's own PATH.
  const std::string arguments =
      absl::StrJoin(test.command().begin() + 1, test.command().end(), " ");
  Traces traces{{test.command().begin(), test.command().end()},
                complaints,
                FindHostOnlyFile(agent, test.folder(), arguments + "\n" + complaints)};
  if (const auto program = ElfImage::Open(test.command(0));
      program.ok() && test.command(0).starts_with(alias.root().native())) {
    traces.constants = std::string(program->BytesOf(".rodata"));
  }
  for (const std::string& path : plan.left_out()) {
    if (!traces.Name(alias.root(), path)) continue;
    return Printable(path +
                     " was not sent to the board. To send it, list it in extra_files, under "
                     "[build] in jdbg.toml.");
  }
  if (NamesMissingCommand(result.output()) ||
      (result.exit_code() == kShellCodeOfMissingCommand && result.output().empty())) {
    return "A command or module that the test needs is missing on the board, or cannot run there. "
           "Install it there.";
  }
  if (RE2::PartialMatch(
          complaints,
          R"(build\.ninja|CMakeFiles|No rule to make|could not load cache|[Nn]o makefile)")) {
    return "The test builds something, which works only on the host. Make the build tool the first "
           "word of its command.";
  }
  if (traces.host_only.empty()) return "";
  return Printable(alias.Leave(traces.host_only) +
                   " is only on the host. Put it, or a link to it, into the project.");
}

}  // namespace jdbg::ci
