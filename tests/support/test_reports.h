#ifndef JDBG_TESTS_SUPPORT_TEST_REPORTS_H_
#define JDBG_TESTS_SUPPORT_TEST_REPORTS_H_

#include <string>
#include <vector>

#include "jdbg/v1/tests.pb.h"
#include "proto/json.h"
#include "tests/support/workspace.h"

namespace jdbg::test {

inline v1::TestReport ParseReport(const std::string& json) {
  v1::TestReport report;
  EXPECT_TRUE(ParseJson(json, report)) << json;
  return report;
}

// "NAME VERDICT" of each test.
inline Words Verdicts(const v1::TestReport& report) {
  Words verdicts;
  for (const v1::TestResult& test : report.tests()) {
    verdicts.push_back(test.name() + " " + v1::TestResult::Verdict_Name(test.verdict()));
  }
  return verdicts;
}

// The value of an XPath expression, by a parser that refuses any file that is not well formed.
inline std::string Xpath(const Path& file, const std::string& expression) {
  const CommandResult result =
      RunAndCapture({.arguments = {"xmllint", "--xpath", "string(" + expression + ")", file}})
          .value();
  EXPECT_TRUE(result.exit.ok()) << result.errors;
  return result.output.substr(0, result.output.size() - 1);
}

// For the project tests/geometry.
inline void ExpectGeometryVerdicts(const Path& junit) {
  EXPECT_EQ(Xpath(junit,
                  "concat(count(//testcase), ' ', /testsuites/@tests, ' ', //testsuite/@failures, "
                  "' ', //testsuite/@errors)"),
            "4 4 3 0");
  const auto verdict = [&](const std::string& name) {
    const std::string test = "//testcase[@name='Polygon." + name + "']";
    return Xpath(junit, "concat(count(" + test + "), ' ', " + test + "/failure/@type, ' ', " +
                            test + "/@file, ':', " + test + "/@line)");
  };
  EXPECT_EQ(verdict("Passes"), "1  :");
  EXPECT_EQ(verdict("Fails"), "1 FAILED polygon_test.cc:15");
  EXPECT_EQ(verdict("Crashes"), "1 CRASHED polygon.cc:12");
  EXPECT_THAT(verdict("Hangs"), HasSubstr("1 TIMED_OUT"));
}

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_TEST_REPORTS_H_
