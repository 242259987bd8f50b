#ifndef JDBG_AGENT_FILES_TREE_VERSION_H_
#define JDBG_AGENT_FILES_TREE_VERSION_H_

#include <string>

#include "base/files.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg::agent {

// One state of a deploy: a tree, and the record of what was deployed in it. Whatever else the tree
// holds, a program made.
class TreeVersion {
 public:
  using Item = v1::DeployRecord::Item;

  static Path RecordOf(const Path& tree) { return tree.string() + ".record"; }
  // With no record, it lists nothing.
  static absl::StatusOr<TreeVersion> Open(const Path& tree);
  static absl::Status WriteRecord(const Path& tree, v1::DeployRecord record);

  const std::string& tree() const { return tree_; }
  std::string At(const std::string& path) const { return tree_ + "/" + path; }
  const google::protobuf::RepeatedPtrField<Item>& items() const { return record_.items(); }
  // Null for a path that was not deployed.
  const Item* Find(const std::string& path) const;

  // Whether the item's path still holds what was deployed.
  bool IsIntact(const Item& item) const;

 private:
  std::string tree_;
  v1::DeployRecord record_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_TREE_VERSION_H_
