#ifndef JDBG_AGENT_FILES_DEPLOY_H_
#define JDBG_AGENT_FILES_DEPLOY_H_

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "agent/files/deploy_folder.h"
#include "base/subprocess.h"

namespace jdbg::agent {

// One deploy while `serve` runs: which builds its sessions use, and so which one its tree shows.
// Thread-safe.
class Deploy {
 public:
  // Starts a process that completes the folder's switch if this process is killed during it.
  using GuardStarter = std::function<absl::StatusOr<Subprocess>(const DeployFolder&)>;

  // One session's use of a build, from the queue to its exit.
  struct Pin {
    enum State { kQueued, kRunsInTree, kRunsElsewhere };

    uint64_t build = 0;
    std::string program;
    State state = kQueued;
    pid_t pid = 0;
    // It had been replaced before it started, so its data files are not the current ones.
    bool was_replaced = false;
  };
  using PinHandle = std::list<Pin>::iterator;

  // Where a pinned build's files are.
  struct Location {
    Path folder;
    std::vector<std::string> warnings;
  };

  // `start_guard` may be empty.
  Deploy(DeployFolder folder, GuardStarter start_guard)
      : folder_(std::move(folder)), start_guard_(std::move(start_guard)) {}

  const DeployFolder& folder() const { return folder_; }

  // Calls `body` while nothing else can change the tree. Whatever a kill, a power cut or an earlier
  // release left is put in order first.
  absl::Status WithTreeLocked(const std::function<absl::Status()>& body);

  // These five are for such a body.
  //
  // Adds the build, whose new files are in `incoming/`, and makes it current unless it is private.
  absl::Status Commit(const Build& build, bool has_new_files);
  // Keeps the build for a minute, in which a session can pin it.
  void Reserve(uint64_t build);
  std::vector<std::string> TakeNotes();

  bool IsPinned() const { return !pins_.empty(); }
  void CancelReservations() { reserved_until_.clear(); }

  absl::StatusOr<PinHandle> AddPin(uint64_t build, const std::string& program);
  absl::StatusOr<Location> Start(PinHandle pin);
  void SetProcess(PinHandle pin, pid_t pid);
  // For a debugger that starts its program again. Moves the pin to the current build, if the same
  // checkout has sent that.
  absl::StatusOr<Location> Restart(PinHandle pin);
  void RemovePin(PinHandle pin);

  // Waits until the current build is on the disk, and then deletes the unused ones.
  void SyncAndCleanUp();
  void CleanUp();

 private:
  using Clock = std::chrono::steady_clock;

  // `is_checked`: a plan has just found nothing in the way.
  absl::Status UpdateTree(const Pin* starting = nullptr, bool is_checked = false);
  absl::StatusOr<Location> StartLocked(Pin& pin);
  void LeaveRunFolder(Pin& pin);

  const DeployFolder folder_;
  const GuardStarter start_guard_;
  std::mutex clean_up_mutex_;
  std::mutex mutex_;
  std::list<Pin> pins_;
  std::multimap<uint64_t, Clock::time_point> reserved_until_;
  // Why the tree differs from the current build, if it does.
  std::string delay_note_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_H_
