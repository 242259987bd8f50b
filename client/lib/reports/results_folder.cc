#include "client/lib/reports/results_folder.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/reports/failure_page.h"
#include "client/lib/reports/junit.h"
#include "client/lib/reports/wording.h"
#include "proto/json.h"

namespace jdbg::reports {
namespace {

constexpr const char* kJsonFile = "report.json";
constexpr const char* kJunitFile = "junit.xml";

}  // namespace

Path ResultsFolder::FailureFile(size_t number, const std::string& test,
                                const char* extension) const {
  static const LazyRE2 kOdd = {"[^A-Za-z0-9._-]+", RE2::Latin1};
  std::string name = test.substr(0, 100);
  RE2::GlobalReplace(&name, *kOdd, "_");
  return folder_ / "failures" / absl::StrCat(number, "-", name, extension);
}

absl::Status ResultsFolder::Clear() const {
  if (!IsFolder(folder_)) {
    RETURN_IF_ERROR(
        WithNextStep(MakeFolders(folder_), "Give --results a folder that you can write."));
    return ReplaceFile(folder_ / ".gitignore", "*\n");
  }
  v1::TestReport last;
  if (!IsFile(folder_ / kJsonFile)) return absl::OkStatus();
  if (!ParseJson(ReadFile(folder_ / kJsonFile).value_or(""), last) || last.time().empty()) {
    return absl::AlreadyExistsError((folder_ / kJsonFile).string() +
                                    " was not created by jdbg\nGive --results another folder.");
  }
  std::vector<std::string> stale(last.fetched().begin(), last.fetched().end());
  for (const v1::TestResult& test : last.tests()) {
    stale.insert(stale.end(), {test.page(), Path(test.page()).replace_extension(".jdbg")});
  }
  stale.insert(stale.end(), {kJunitFile, kJsonFile});
  for (const std::string& file : stale) {
    if (IsPlainRelativePath(file)) unlink((folder_ / file).c_str());
  }
  return absl::OkStatus();
}

void ResultsFolder::NoteFetched(const std::vector<Path>& files, v1::TestReport& report) const {
  for (const Path& file : files)
    report.add_fetched(Printable(file.lexically_relative(folder_).string()));
}

absl::Status ResultsFolder::Write(v1::TestReport& report) const {
  size_t number = 0;
  for (v1::TestResult& test : *report.mutable_tests()) {
    const Path page = FailureFile(++number, test.name(), ".html");
    if (!IsFailure(test)) continue;
    RETURN_IF_ERROR(MakeFolders(page.parent_path()));
    RETURN_IF_ERROR(ReplaceFile(page, FormatFailurePage(test)));
    test.set_page(page.lexically_relative(folder_));
  }
  RETURN_IF_ERROR(ReplaceFile(folder_ / kJunitFile, FormatJunit(report)));
  ASSIGN_OR_RETURN(const std::string json, ToJson(report, JsonStyle::kReport));
  return ReplaceFile(folder_ / kJsonFile, json);
}

}  // namespace jdbg::reports
