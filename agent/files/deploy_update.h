#ifndef JDBG_AGENT_FILES_DEPLOY_UPDATE_H_
#define JDBG_AGENT_FILES_DEPLOY_UPDATE_H_

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/files/deploy_store.h"
#include "base/sha256.h"

namespace jdbg::agent {

// One pass of bringing a deploy up to date. Files arrive in a staging folder and are renamed into
// the tree by Commit, so a failed transfer changes nothing and a running program keeps its files.
class DeployUpdate {
 public:
  // Waits for any other update of the same deploy.
  static absl::StatusOr<std::unique_ptr<DeployUpdate>> Begin(const DeployStore& store,
                                                             v1::Manifest manifest);
  ~DeployUpdate();

  // Positions in the manifest of the files whose content must come, in this order.
  const std::vector<uint32_t>& needed() const { return needed_; }
  bool has_all_content() const { return received_files_ == needed_.size(); }

  absl::Status AddContent(absl::string_view content);
  absl::StatusOr<v1::DeployResponse::Done> Commit();

 private:
  struct IncomingFile {
    Fd fd;
    Sha256 hash;
    uint64_t size = 0;
  };

  DeployUpdate(DeployFolder folder, v1::Manifest manifest, Fd lock);

  absl::Status Plan();
  bool IsUpToDate(const v1::FileEntry& entry) const;
  bool IsObsolete(const v1::FileEntry& old_entry) const;
  bool IsBehindLink(const Path& relative) const;
  absl::Status CheckNothingInTheWay(const v1::FileEntry& entry) const;
  absl::Status CheckSpace(uint64_t bytes) const;
  absl::Status AdvanceToIncompleteFile();
  uint32_t RemoveObsoleteEntries();
  absl::Status Install(int index);

  Path Staged(int index) const { return folder_.staging() / std::to_string(index); }
  const v1::FileEntry& CurrentEntry() const;

  const DeployFolder folder_;
  const v1::Manifest manifest_;
  const Fd lock_;
  std::map<std::string, v1::DeployRecord::Item> recorded_;
  std::map<std::string, v1::FileEntry::Kind> new_kinds_;
  std::set<std::string> new_origins_;
  std::vector<uint32_t> needed_;
  size_t received_files_ = 0;
  std::optional<IncomingFile> incoming_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_UPDATE_H_
