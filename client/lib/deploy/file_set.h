#ifndef JDBG_CLIENT_LIB_DEPLOY_FILE_SET_H_
#define JDBG_CLIENT_LIB_DEPLOY_FILE_SET_H_

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/lib/job/job.h"
#include "jdbg/v1/files.pb.h"
#include "proto/manifest.h"

namespace jdbg {

// Something to send. A folder goes with all that it holds, and links stay links.
struct Root {
  Path source;
  // In the deploy's folder.
  Path destination;
  std::string origin;
  // For a folder: send it without what it holds.
  bool is_shallow = false;
};

// Each goes to the top of the deploy, under its own name. A path that is itself a link is followed.
absl::StatusOr<std::vector<Root>> RootsOfPaths(const std::vector<std::string>& paths);

// The host's files that one deploy sends, and where each goes in the deploy's folder.
class FileSet {
 public:
  struct Item {
    v1::FileEntry entry;
    std::string source;
    // What `source` was stripped from, or else the same.
    std::string original;
    struct stat facts {};
  };

  // The entries get no digests.
  static absl::StatusOr<FileSet> List(const std::vector<Root>& roots);
  // `cache_folder` remembers the digests for the next time.
  static absl::StatusOr<FileSet> Read(const std::vector<Root>& roots, const Path& cache_folder,
                                      const Job& job);

  // In order of path, so a folder comes before what it holds.
  const std::map<std::string, Item>& items() const { return items_; }
  const std::vector<Root>& roots() const { return roots_; }
  // Each once.
  std::vector<std::string> origins() const;
  // Changes when a file of this origin is saved, added or removed.
  std::string Stamp(const std::string& origin) const;

  // Whether an earlier deploy has read all of these files as they are.
  bool is_familiar() const { return is_familiar_; }

  // Sends another file in the place of one.
  absl::Status Substitute(const std::string& path, const Path& source);

 private:
  absl::Status Add(const std::string& source, const struct stat& facts,
                   const std::string& destination, const std::string& origin);
  absl::Status AddTree(const std::string& source, const std::string& destination,
                       const std::string& origin);

  std::vector<Root> roots_;
  std::map<std::string, Item> items_;
  bool is_familiar_ = false;
};

// A line for a stamp.
std::string DescribeVersion(const std::string& path, const struct stat& facts);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_FILE_SET_H_
