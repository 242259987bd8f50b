#ifndef JDBG_CLIENT_LIB_DEPLOY_CHANGE_WATCHER_H_
#define JDBG_CLIENT_LIB_DEPLOY_CHANGE_WATCHER_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/lib/job/job.h"

namespace jdbg {

// Notices when files are saved. It looks at them again and again, which also works on a network's
// or a virtual machine's shared folder, where the kernel reports nothing.
class ChangeWatcher {
 public:
  using List = std::function<std::vector<std::string>()>;

  // Changes count from now.
  explicit ChangeWatcher(List list) : list_(std::move(list)), known_(Look()) {}

  // Returns a file that has changed, come or gone since the last call, once all have settled.
  std::string Wait(const Job& job);

 private:
  // For each file, something that changes when it does.
  using Stamps = std::map<std::string, std::string>;

  Stamps Look() const;
  std::vector<std::string> TakeChanges();

  const List list_;
  Stamps known_;
  // For how many calls in a row a file had changed before the call began.
  std::map<std::string, int> streaks_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_CHANGE_WATCHER_H_
