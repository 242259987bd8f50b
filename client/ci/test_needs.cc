#include "client/ci/test_needs.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "client/ci/mirror_path.h"

namespace jdbg::ci {
namespace {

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
std::string FindHostOnlyFile(AgentClient& agent, const MirrorPath& mirror,
                             const std::string& text) {
  std::vector<std::string> paths =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n=,;:'\"`<>()"), absl::SkipEmpty());
  std::erase_if(paths, [](const std::string& path) {
    return !path.starts_with('/') || path.starts_with("/proc/") || path.starts_with("/sys/") ||
           !IsFile(path);
  });
  if (paths.empty()) return "";
  const std::vector<BoardFile> there = agent.Identify(paths).value_or(std::vector<BoardFile>());
  for (size_t index = 0; index < there.size(); ++index) {
    if (there[index].real_path().empty()) return mirror.Leave(paths[index]);
  }
  return "";
}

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
  constexpr int kCannotExecute = 126;
  constexpr int kNotFound = 127;
  return (result.exit_code() == kCannotExecute || result.exit_code() == kNotFound) &&
         RE2::PartialMatch(result.output(),
                           "not found|No such file|Permission denied|Exec format error|cannot "
                           "(execute|open shared)");
}

std::string FindMissingInput(AgentClient& agent, const suite::Plan& plan, const suite::Test& test,
                             const v1::TestResult& result) {
  const MirrorPath mirror(plan.project_root());
  const std::string complaints = ListComplaints(result.output());
  // The first word has been started, if need be from the board's own PATH.
  const std::string arguments =
      absl::StrJoin(test.command().begin() + 1, test.command().end(), " ");
  for (const std::string& path : plan.left_out()) {
    if (MentionsFile(complaints, Path(path).filename()) ||
        MentionsFile(arguments, mirror.root() / path)) {
      return Printable(path +
                       " was not sent to the board. To send it, list it in extra_files, under "
                       "[build] in jdbg.toml.");
    }
  }
  if (CouldNotStartCommand(result))
    return "A command of the test is missing on the board, or cannot run there. Install it there.";
  if (RE2::PartialMatch(
          complaints,
          R"(build\.ninja|CMakeFiles|No rule to make|could not load cache|[Nn]o makefile)")) {
    return "The test builds something, which works only on the host. Make the build tool the first "
           "word of its command.";
  }
  const std::string file = FindHostOnlyFile(agent, mirror, arguments + "\n" + complaints);
  return file.empty()
             ? ""
             : Printable(
                   file +
                   " is not on the board. Move it into the project, or put a link to it there.");
}

}  // namespace jdbg::ci
