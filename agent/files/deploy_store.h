#ifndef JDBG_AGENT_FILES_DEPLOY_STORE_H_
#define JDBG_AGENT_FILES_DEPLOY_STORE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "agent/files/deploy.h"

namespace jdbg::agent {

// All of this account's deploys, and whose each is. Thread-safe.
//
// The first checkout to ask for a name gets the folder of that name. Any other gets NAME-ID, unless
// both have chosen to share it.
class DeployStore {
 public:
  explicit DeployStore(Path root, Deploy::GuardStarter start_guard = nullptr)
      : root_(std::move(root)), start_guard_(std::move(start_guard)) {}

  const Path& root() const { return root_; }

  // By the name of its folder. A deploy lasts as long as the store, even if its folder is removed.
  absl::StatusOr<Deploy*> Open(const std::string& folder_name);
  std::vector<Deploy*> List();

  // The checkout's deploy of this name, or null.
  Deploy* Find(const v1::Checkout& checkout, const std::string& name);

  struct Claimed {
    Deploy* deploy;
    Fd transfer_lock;
  };
  // Finds or makes the deploy that the manifest is for, and waits for any other transfer to it.
  absl::StatusOr<Claimed> Claim(const v1::Manifest& manifest);

  // Another checkout's deploy of the same name, whose files can serve as bases. May be null.
  Deploy* FindSibling(const Deploy& deploy);

 private:
  Deploy* Get(const std::string& folder_name);
  absl::StatusOr<Deploy*> Choose(const v1::Manifest& manifest);

  const Path root_;
  const Deploy::GuardStarter start_guard_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Deploy>> deploys_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_STORE_H_
