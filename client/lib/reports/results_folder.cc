#include "client/lib/reports/results_folder.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/reports/failure_page.h"
#include "client/lib/reports/fetch.h"
#include "client/lib/reports/junit.h"
#include "client/lib/reports/wording.h"
#include "proto/json.h"

namespace jdbg::reports {
namespace {

constexpr const char* kJsonFile = "report.json";
constexpr const char* kJunitFile = "junit.xml";
constexpr const char* kPartialFiles = ".jdbg-fetching";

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
  RETURN_IF_ERROR(RemoveTree(folder_ / kPartialFiles));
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

absl::Status ResultsFolder::FetchGlob(AgentClient& agent, const Path& board_folder,
                                      const std::string& glob, const Path& into,
                                      std::set<Path>& fetched) const {
  const Path partial = folder_ / kPartialFiles;
  ASSIGN_OR_RETURN(const FetchedFiles found, FetchMatches(agent, board_folder, glob, partial));
  const std::string board = " on '" + agent.target().name() + "'";
  for (const std::string& path : found.unreadable)
    agent.job().Warn(absl::StrCat("cannot fetch ", path, board, ": Permission denied"));
  if (found.copies.empty() && found.unreadable.empty())
    agent.job().Warn(absl::StrCat("no file", board, " matches ", (board_folder / glob).string()));
  for (const Path& copy : found.copies) {
    const Path place = into / copy.lexically_relative(partial);
    RETURN_IF_ERROR(MakeFolders(place.parent_path()));
    if (rename(copy.c_str(), place.c_str()) != 0) return ErrnoError("write " + place.string());
    fetched.insert(place);
  }
  return absl::OkStatus();
}

absl::Status ResultsFolder::Fetch(AgentClient& agent, const Path& board_folder,
                                  const std::vector<std::string>& globs, const Path& subfolder,
                                  v1::TestReport& report) const {
  std::set<Path> fetched;
  absl::Status status;
  for (auto glob = globs.begin(); glob != globs.end() && status.ok(); ++glob) {
    status = WithContext(FetchGlob(agent, board_folder, *glob, files() / subfolder, fetched),
                         "cannot fetch " + *glob);
    status.Update(RemoveTree(folder_ / kPartialFiles));
  }
  for (const Path& file : fetched)
    report.add_fetched(Printable(file.lexically_relative(folder_).string()));
  return status;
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
