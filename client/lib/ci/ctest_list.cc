#include "client/lib/ci/ctest_list.h"

#include <re2/re2.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "client/lib/ci/test_needs.h"

namespace jdbg::ci {
namespace {

// DART_TESTING_TIMEOUT, or else what that is by default.
double ProjectsTimeout(const Path& build_folder) {
  double seconds = 1500;
  RE2::PartialMatch(ReadFile(build_folder / "DartConfiguration.tcl").value_or(""),
                    R"((?m)^TimeOut: ([1-9][\d.]*))", &seconds);
  return seconds;
}

std::vector<std::string> AsList(const nlohmann::json& value) {
  if (value.is_array() && (value.empty() || value.front().is_string())) return value;
  return {value.is_string() ? value.get<std::string>() : value.dump()};
}

void AddCommand(const std::vector<std::string>& words, const SuiteFolder& suite,
                const AliasPath& alias, suite::Test& test) {
  for (const std::string& word : words) {
    // The whole command runs on the board.
    if (word == suite.emulator()) continue;
    test.add_command(alias.Enter(absl::StrReplaceAll(word, {{suite.emulator().string(), ""}})));
  }
}

bool IsBuiltProgram(const std::string& program, const AliasPath& alias) {
  return program.starts_with((alias.root() / ".jdbg/build/").native());
}

ListedTest ReadTest(const nlohmann::json& entry, const SuiteFolder& suite, const AliasPath& alias) {
  // Of the rest, jdbg acts on some below. The others are about the host or CDash.
  static const LazyRE2 kForCtest = {
      "COST|DEPENDS|DISABLED|FIXTURES_.*|(FAIL|PASS|SKIP)_REGULAR_EXPRESSION|"
      "RESOURCE_LOCK|RUN_SERIAL|SKIP_RETURN_CODE|WILL_FAIL"};
  ListedTest listed;
  suite::Test& test = listed.test;
  test.set_name(Printable(entry.at("name").get<std::string>()));
  AddCommand(entry.value("command", std::vector<std::string>()), suite, alias, test);
  // A test's own program may have any name.
  test.set_runs_on_host(NeedsHost(ToVector(test.command())) &&
                        !IsBuiltProgram(test.command(0), alias));
  for (const nlohmann::json& property : entry.value("properties", nlohmann::json::array())) {
    const std::string name = property.at("name");
    const nlohmann::json& value = property.at("value");
    if (name == "ENVIRONMENT") *test.mutable_environment() = ToField(AsList(value));
    if (name == "ENVIRONMENT_MODIFICATION")
      *test.mutable_environment_changes() = ToField(AsList(value));
    if (name == "WORKING_DIRECTORY") test.set_folder(alias.Enter(value));
    if (name == "REQUIRED_FILES") *test.mutable_required_files() = ToField(AsList(value));
    if (name == "TIMEOUT") test.set_timeout_seconds(value);
    if (name == "TIMEOUT_AFTER_MATCH") {
      test.set_seconds_after_match(value.at("timeout"));
      *test.mutable_timeout_patterns() = ToField(AsList(value.at("regex")));
    }
    if (RE2::FullMatch(name, *kForCtest)) listed.properties[name] = AsList(value);
  }
  return listed;
}

// Finds the tests that need each other's files.
class Grouper {
 public:
  explicit Grouper(std::vector<ListedTest>& tests) : tests_(tests), leaders_(tests.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (size_t i = 0; i < tests.size(); ++i) by_name_.emplace(tests[i].test.name(), i);
  }

  void Run() {
    for (size_t i = 0; i < tests_.size(); ++i) {
      JoinFixtures(i);
      JoinDependencies(i);
    }
    for (const size_t i : joined_) tests_[i].test.set_group(Leader(i) + 1);
  }

 private:
  size_t Leader(size_t test) {
    while (leaders_[test] != test) test = leaders_[test] = leaders_[leaders_[test]];
    return test;
  }

  void Join(size_t one, size_t other) {
    joined_.insert({one, other});
    leaders_[Leader(one)] = Leader(other);
  }

  void JoinFixtures(size_t test) {
    for (const auto& [property, values] : tests_[test].properties) {
      if (!property.starts_with("FIXTURES_")) continue;
      if (property == "FIXTURES_SETUP") tests_[test].test.set_is_prerequisite(true);
      for (const std::string& fixture : values)
        Join(test, by_fixture_.emplace(fixture, test).first->second);
    }
  }

  void JoinDependencies(size_t test) {
    auto& properties = tests_[test].properties;
    for (const std::string& name : std::exchange(properties["DEPENDS"], {})) {
      for (auto [found, end] = by_name_.equal_range(Printable(name)); found != end; ++found) {
        Join(test, found->second);
        properties["DEPENDS"].push_back(std::to_string(found->second + 1));
        if (!properties.contains("FIXTURES_CLEANUP"))
          tests_[found->second].test.set_is_prerequisite(true);
      }
    }
  }

  std::vector<ListedTest>& tests_;
  std::vector<size_t> leaders_;
  std::set<size_t> joined_;
  std::multimap<std::string, size_t> by_name_;
  std::map<std::string, size_t> by_fixture_;
};

}  // namespace

absl::Status GiveDiscoveryTime(const Path& build_folder) {
  static const LazyRE2 kShortLimit = {R"((TEST_DISCOVERY_TIMEOUT \[=+\[)\d\d?\])"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(build_folder)) {
    if (!entry.path().string().ends_with("_include.cmake")) continue;
    std::string text = ReadFile(entry).value_or("");
    if (RE2::Replace(&text, *kShortLimit, R"(\1300])")) RETURN_IF_ERROR(ReplaceFile(entry, text));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ListedTest>> ListTests(const Path& build_folder,
                                                  const std::vector<std::string>& selection,
                                                  std::optional<double> timeout_seconds,
                                                  const SuiteFolder& suite, const AliasPath& alias,
                                                  const Job& job) {
  Command ctest{.arguments = {"ctest", "--show-only=json-v1"}, .folder = build_folder};
  ctest.arguments.insert(ctest.arguments.end(), selection.begin(), selection.end());
  ASSIGN_OR_RETURN(const CommandResult result, job.CaptureTool(ctest));
  // A project's own scripts may print before the list.
  const size_t start = result.output.rfind("\n{\n") + 1;
  const nlohmann::json list = nlohmann::json::parse(result.output.substr(start), nullptr, false);
  if (!result.exit.ok() || !list.is_object()) {
    return absl::FailedPreconditionError(
        "CTest cannot list the tests\n" +
        alias.Leave(result.errors.empty() ? result.output : result.errors));
  }
  const double usual_timeout = timeout_seconds.value_or(ProjectsTimeout(build_folder));
  std::vector<ListedTest> tests;
  for (const nlohmann::json& entry : list.value("tests", nlohmann::json::array())) {
    suite::Test& test = tests.emplace_back(ReadTest(entry, suite, alias)).test;
    if (test.timeout_seconds() <= 0) test.set_timeout_seconds(usual_timeout);
  }
  if (tests.empty()) {
    return absl::NotFoundError(
        selection.empty()
            ? "the project has no tests\nIts top CMakeLists.txt must call enable_testing(). If an "
              "option turns the tests on, put it in cmake_options under [build] in jdbg.toml."
            : "no test matches the selection, or it is not a valid regular expression\nRun `jdbg "
              "test` without "
              "one to see the names.");
  }
  Grouper(tests).Run();
  return tests;
}

}  // namespace jdbg::ci
