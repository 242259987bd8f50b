#include "client/lib/reports/wording.h"

#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/environment.h"
#include "base/text.h"
#include "client/lib/faults/explanation_view.h"

namespace jdbg::reports {

bool IsFailure(const v1::TestResult& test) {
  return test.verdict() >= v1::TestResult::FAILED && !IsError(test);
}

bool IsError(const v1::TestResult& test) {
  return test.verdict() == v1::TestResult::NOT_RUN || test.verdict() == v1::TestResult::UNCHECKED;
}

std::string VerdictName(v1::TestResult::Verdict verdict) {
  switch (verdict) {
    case v1::TestResult::PASSED:
      return "passed";
    case v1::TestResult::SKIPPED:
      return "skipped";
    case v1::TestResult::FAILED:
      return "failed";
    case v1::TestResult::CRASHED:
      return "crashed";
    case v1::TestResult::TIMED_OUT:
      return "timed out";
    case v1::TestResult::GPU_FAULT:
      return "GPU fault";
    case v1::TestResult::SANITIZER_FINDING:
      return "sanitizer finding";
    case v1::TestResult::UNCHECKED:
      return "unchecked";
    default:
      return "not run";
  }
}

std::string Headline(const v1::TestResult& test) {
  return absl::StrCat(VerdictName(test.verdict()), ": ", test.summary());
}

std::string Details(const v1::TestResult& test) {
  v1::Explanation explanation = test.explanation();
  explanation.mutable_run()->clear_program();
  explanation.mutable_notes()->MergeFrom(test.notes());
  return faults::FormatExplanation(explanation, Painter(false));
}

std::string Tally(const v1::TestReport& report) {
  std::map<v1::TestResult::Verdict, int> counts;
  for (const v1::TestResult& test : report.tests()) ++counts[test.verdict()];
  return absl::StrJoin(counts, ", ", [](std::string* text, const auto& count) {
    absl::StrAppend(text, count.second, " ", VerdictName(count.first));
    const bool is_noun = count.first == v1::TestResult::GPU_FAULT ||
                         count.first == v1::TestResult::SANITIZER_FINDING;
    if (count.second > 1 && is_noun) *text += "s";
  });
}

std::string Describe(const v1::TestReport::LostBoard& board) {
  return absl::StrCat("'", board.target(), "' dropped out: ", board.cause());
}

std::string LastLines(const std::string& text, size_t count) {
  const std::vector<std::string> lines = SplitLines(text);
  std::string last;
  for (size_t i = lines.size() - std::min(count, lines.size()); i < lines.size(); ++i) {
    absl::StrAppend(&last, lines[i], "\n");
  }
  return last;
}

std::string PathInCheckout(const Path& file) {
  Path checkout = ".";
  for (const char* name : {"GITHUB_WORKSPACE", "CI_PROJECT_DIR"}) {
    if (!GetEnv(name).empty()) checkout = GetEnv(name);
  }
  std::error_code unknown;
  const Path inside = std::filesystem::relative(file, checkout, unknown);
  return IsPlainRelativePath(inside.string()) ? inside : file;
}

std::string EscapeMarkup(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace jdbg::reports
