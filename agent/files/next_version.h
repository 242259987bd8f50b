#ifndef JDBG_AGENT_FILES_NEXT_VERSION_H_
#define JDBG_AGENT_FILES_NEXT_VERSION_H_

#include <set>
#include <string>
#include <vector>

#include "agent/files/content_receiver.h"
#include "agent/files/tree_version.h"

namespace jdbg::agent {

// What a manifest makes of the current version. Both must outlive this.
class NextVersion {
 public:
  NextVersion(const TreeVersion& current, const v1::Manifest& manifest);

  // Whether the current version has the entry as it should be.
  bool IsInPlace(const v1::FileEntry& entry) const;
  bool ChangesAnything() const;
  // The deployed files and links that the next version lacks.
  uint32_t CountRemoved() const;

  // Refuses a manifest that would cost a program its files.
  absl::Status CheckNothingInTheWay() const;

  // Makes the tree and its record. Files are shared by hard links, so this copies nothing,
  // and a program that has one open goes on writing to both trees.
  absl::Status Assemble(const Path& tree, const std::vector<IncomingFile>& arrived) const;

 private:
  bool IsObsolete(const TreeVersion::Item& item) const;
  bool IsDropped(const std::string& path) const;
  bool IsReachable(const std::string& path) const;
  absl::Status CarryOver(const std::string& folder, const std::string& tree,
                         v1::DeployRecord& record) const;

  const TreeVersion& current_;
  const v1::Manifest& manifest_;
  std::set<absl::string_view> origins_;
  // The manifest's folders that are folders now. A program may have put a link in place of one.
  std::set<absl::string_view> real_folders_ = {""};
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_NEXT_VERSION_H_
