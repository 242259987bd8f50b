#include "client/lib/reports/junit.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/lib/reports/wording.h"

namespace jdbg::reports {
namespace {

using Attributes = std::vector<std::pair<const char*, std::string>>;

// `inside` is markup already.
std::string Element(const char* name, const Attributes& attributes, const std::string& inside) {
  std::string text = absl::StrCat("<", name);
  for (const auto& [key, value] : attributes)
    absl::StrAppend(&text, " ", key, "=\"", EscapeMarkup(value), "\"");
  return inside.empty() ? text + "/>\n" : absl::StrCat(text, ">", inside, "</", name, ">\n");
}

std::string Seconds(double seconds) { return absl::StrFormat("%.3f", seconds); }

std::string TestCase(const std::string& suite, const v1::TestResult& test) {
  Attributes attributes = {
      {"name", test.name()}, {"classname", suite}, {"time", Seconds(test.seconds())}};
  if (test.has_location()) {
    attributes.emplace_back("file", PathInCheckout(test.location().file()));
    attributes.emplace_back("line", std::to_string(test.location().line()));
  }
  const Attributes cause = {{"message", Headline(test)},
                            {"type", v1::TestResult::Verdict_Name(test.verdict())}};
  std::string inside = "\n";
  std::string remarks = test.target().empty() ? "" : "It ran on '" + test.target() + "'.\n";
  if (IsFailure(test)) {
    // Some CI pages show this text alone.
    inside += Element("failure", cause,
                      EscapeMarkup(absl::StrCat(Headline(test), "\n", LastLines(test.output(), 40),
                                                Details(test))));
  } else if (IsError(test)) {
    inside += Element("error", cause, EscapeMarkup(Details(test)));
  } else {
    if (test.verdict() == v1::TestResult::SKIPPED)
      inside += Element("skipped", {{"message", test.summary()}}, "");
    remarks += Details(test);
  }
  absl::StrAppend(&inside, Element("system-out", {}, EscapeMarkup(test.output())),
                  Element("system-err", {}, EscapeMarkup(remarks)));
  return Element("testcase", attributes, inside);
}

}  // namespace

std::string FormatJunit(const v1::TestReport& report) {
  const auto count = [&](v1::TestResult::Verdict verdict) {
    return std::to_string(std::ranges::count(report.tests(), verdict, &v1::TestResult::verdict));
  };
  Attributes totals = {
      {"name", report.name()},
      {"tests", std::to_string(report.tests_size())},
      {"failures", std::to_string(std::ranges::count_if(report.tests(), IsFailure))},
      {"errors", std::to_string(std::ranges::count_if(report.tests(), IsError))},
      {"time", Seconds(report.seconds())}};
  Attributes of_suite = totals;
  of_suite.insert(of_suite.end(),
                  {{"skipped", count(v1::TestResult::SKIPPED)}, {"timestamp", report.time()}});
  std::string inside = "\n";
  for (const v1::TestResult& test : report.tests()) inside += TestCase(report.name(), test);
  std::string remarks = report.error().empty() ? "" : report.error() + "\n";
  for (const v1::TestReport::LostBoard& board : report.lost_boards())
    absl::StrAppend(&remarks, Describe(board), "\n");
  inside += Element("system-err", {}, EscapeMarkup(remarks));
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
         Element("testsuites", totals, "\n" + Element("testsuite", of_suite, inside));
}

}  // namespace jdbg::reports
