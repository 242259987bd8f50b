#ifndef JDBG_CLIENT_LIB_REPORTS_RESULTS_FOLDER_H_
#define JDBG_CLIENT_LIB_REPORTS_RESULTS_FOLDER_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "client/lib/target/agent_client.h"
#include "jdbg/v1/tests.pb.h"

namespace jdbg::reports {

// junit.xml, report.json, a page and a bundle for each failure in failures/, and what was fetched
// in files/.
class ResultsFolder {
 public:
  explicit ResultsFolder(const Path& folder)
      : folder_((std::filesystem::absolute(folder) / "").lexically_normal().parent_path()) {}

  const Path& path() const { return folder_; }
  Path files() const { return folder_ / "files"; }
  // `number` keeps apart tests whose names differ only in what a file's name cannot hold.
  Path FailureFile(size_t number, const std::string& test, const char* extension) const;

  // Makes it, and removes what its last report names, but nothing else. So a job that dies leaves
  // no old verdict behind.
  absl::Status Clear() const;
  // Copies the board's matching files into files/`subfolder`, and lists them in the report. A file
  // gets its name only when it is whole.
  absl::Status Fetch(AgentClient& agent, const Path& board_folder,
                     const std::vector<std::string>& globs, const Path& subfolder,
                     v1::TestReport& report) const;
  // Names each failure's page in the report too.
  absl::Status Write(v1::TestReport& report) const;

 private:
  absl::Status FetchGlob(AgentClient& agent, const Path& board_folder, const std::string& glob,
                         const Path& into, std::set<Path>& fetched) const;

  Path folder_;
};

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_RESULTS_FOLDER_H_
