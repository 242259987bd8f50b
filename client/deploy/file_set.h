#ifndef JDBG_CLIENT_DEPLOY_FILE_SET_H_
#define JDBG_CLIENT_DEPLOY_FILE_SET_H_

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "jdbg/v1/files.pb.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg {

// The host's files that one deploy sends, and where each goes in the deploy's folder.
class FileSet {
 public:
  struct Item {
    v1::FileEntry entry;
    Path source;
  };

  // Each file or folder goes to the top of the deploy, under its own name. A path that is itself a
  // link is followed; links within a folder stay links.
  static absl::StatusOr<FileSet> FromPaths(const std::vector<std::string>& paths);

  // The artifacts keep their places relative to one another, since they find libraries that way.
  static absl::StatusOr<FileSet> FromBuild(const v1::BuildReport& build);

  // In order of path, so a folder comes before what it holds.
  const std::map<std::string, Item>& items() const { return items_; }

 private:
  absl::Status Add(const Path& source, const Path& destination, const std::string& origin);
  absl::Status AddTree(const Path& source, const Path& destination, const std::string& origin);
  absl::Status ComputeDigests();

  std::map<std::string, Item> items_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_DEPLOY_FILE_SET_H_
