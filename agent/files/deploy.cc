#include "agent/files/deploy.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/files/build_cleanup.h"
#include "agent/files/durability.h"
#include "agent/files/migration.h"
#include "agent/files/run_folder.h"
#include "agent/files/tree_switch.h"
#include "agent/files/tree_view.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr std::chrono::minutes kReservationTime{1};

// A single rename needs no guard.
bool TakesSeveralSteps(const Build& from, const Build& to) {
  return from.items().size() != to.items().size() ||
         std::ranges::count_if(to.items(), [&](const auto& item) { return !from.Has(item); }) > 1;
}

}  // namespace

absl::Status Deploy::WithTreeLocked(const std::function<absl::Status()>& body) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const Fd tree_lock, folder_.LockTree());
  RETURN_IF_ERROR(MigrateFormat1(folder_));
  RETURN_IF_ERROR(ResumeSwitch(folder_));
  RETURN_IF_ERROR(RecoverFromPowerCut(folder_));
  // A tree that cannot follow must not block the deploy that would fix it, or its removal.
  if (const absl::Status updated = UpdateTree(); !updated.ok()) {
    delay_note_ = Printable(absl::StrCat("the tree is not up to date: ", updated.message()));
  }
  return body();
}

absl::Status Deploy::UpdateTree(const Pin* starting, bool is_checked) {
  delay_note_.clear();
  const uint64_t current = folder_.ReadMark(DeployFolder::kCurrent);
  const uint64_t wanted_id = starting != nullptr ? starting->build : current;
  if (wanted_id == folder_.ReadMark(DeployFolder::kShown)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Build shown, folder_.ReadMarkedBuild(DeployFolder::kShown));
  ASSIGN_OR_RETURN(const Build wanted, folder_.ReadBuild(wanted_id));

  std::vector<TreeHold> holds;
  bool is_wanted_running = starting != nullptr;
  for (const Pin& pin : pins_) {
    const bool is_queued = pin.state == Pin::kQueued;
    if (!is_queued && pin.build == wanted_id) is_wanted_running = true;
    if (pin.state == Pin::kRunsElsewhere || (is_queued && starting != nullptr)) continue;
    ASSIGN_OR_RETURN(Build build, folder_.ReadBuild(pin.build));
    const bool keeps_everything =
        is_queued || pin.was_replaced || wanted_id != current || build.sender() != wanted.sender();
    holds.push_back({std::move(build), pin.program, pin.pid, is_queued, keeps_everything});
  }
  TreeView view = folder_.IsScratch()
                      ? TreeView{wanted}
                      : ChooseTreeView(folder_, shown, wanted, holds, is_wanted_running);
  if (!is_checked && !wanted.record().is_forced()) AvoidObstacles(folder_, shown, view);
  delay_note_ = view.note;
  if (!view.build) return absl::OkStatus();
  if (view.build->id() != wanted.id()) {
    RETURN_IF_ERROR(view.build->Save(folder_.RecordOf(view.build->id())));
  }
  std::optional<Subprocess> guard;
  if (start_guard_ && TakesSeveralSteps(shown, *view.build)) {
    ASSIGN_OR_RETURN(Subprocess started, start_guard_(folder_));
    guard.emplace(std::move(started));
  }
  return SwitchTree(folder_, shown, *view.build);
}

absl::Status Deploy::Commit(const Build& build, bool has_new_files) {
  for (const Path& path : {folder_.records(), folder_.files()}) RETURN_IF_ERROR(MakeFolders(path));
  RETURN_IF_ERROR(build.Save(folder_.RecordOf(build.id())));
  const Path files = folder_.files() / std::to_string(build.id());
  if (has_new_files && rename(folder_.incoming().c_str(), files.c_str()) != 0) {
    return ErrnoError("create " + files.string());
  }
  if (build.record().is_private()) return absl::OkStatus();
  const uint64_t previous = folder_.ReadMark(DeployFolder::kCurrent);
  RETURN_IF_ERROR(MarkUnsynced(folder_));
  RETURN_IF_ERROR(folder_.SetMark(DeployFolder::kCurrent, build.id()));
  absl::Status status =
      UpdateTree(nullptr, /*is_checked=*/folder_.ReadMark(DeployFolder::kShown) == previous);
  if (!status.ok()) status.Update(folder_.SetMark(DeployFolder::kCurrent, previous));
  return status;
}

void Deploy::Reserve(uint64_t build) {
  reserved_until_.emplace(build, Clock::now() + kReservationTime);
}

std::vector<std::string> Deploy::TakeNotes() {
  std::vector<std::string> notes = folder_.TakeNotes();
  if (!delay_note_.empty()) notes.push_back(delay_note_);
  return notes;
}

absl::StatusOr<Deploy::PinHandle> Deploy::AddPin(uint64_t build, const std::string& program) {
  PinHandle pin;
  RETURN_IF_ERROR(WithTreeLocked([&] {
    if (!IsFile(folder_.RecordOf(build))) {
      return absl::NotFoundError("the build of " + program +
                                 " was replaced or removed before it could start\nRun it again.");
    }
    pin = pins_.insert(pins_.end(), {build, program});
    if (const auto own = reserved_until_.find(build); own != reserved_until_.end())
      reserved_until_.erase(own);
    return absl::OkStatus();
  }));
  return pin;
}

absl::StatusOr<Deploy::Location> Deploy::StartLocked(Pin& pin) {
  ASSIGN_OR_RETURN(const Build build, folder_.ReadBuild(pin.build));
  const bool is_private = build.record().is_private();
  if (!is_private) RETURN_IF_ERROR(UpdateTree(&pin));
  pin.was_replaced = pin.build != folder_.ReadMark(DeployFolder::kCurrent);
  Location location{folder_.tree(), folder_.TakeNotes()};
  ASSIGN_OR_RETURN(const Build shown, folder_.ReadMarkedBuild(DeployFolder::kShown));
  pin.state = shown.HasAll(build) ? Pin::kRunsInTree : Pin::kRunsElsewhere;
  if (pin.state == Pin::kRunsInTree) return location;
  ASSIGN_OR_RETURN(location.folder, MakeRunFolder(folder_, build));
  if (is_private) return location;
  const auto stale = std::ranges::find_if(build.items(), [&](const BuildItem& item) {
    return !shown.Has(item) && item.entry().path() != pin.program;
  });
  std::string warning =
      absl::StrCat("this build runs from ", location.folder.native(), ", because ", delay_note_);
  if (stale != build.items().end()) {
    absl::StrAppend(&warning,
                    "\nIts working folder is still the tree, where a relative path such as ",
                    stale->entry().path(), " does not lead to this build.");
  }
  location.warnings.push_back(Printable(warning));
  return location;
}

absl::StatusOr<Deploy::Location> Deploy::Start(PinHandle pin) {
  Location location;
  RETURN_IF_ERROR(WithTreeLocked([&] {
    ASSIGN_OR_RETURN(location, StartLocked(*pin));
    return absl::OkStatus();
  }));
  return location;
}

void Deploy::SetProcess(PinHandle pin, pid_t pid) {
  const std::lock_guard lock(mutex_);
  pin->pid = pid;
}

absl::StatusOr<Deploy::Location> Deploy::Restart(PinHandle pin) {
  Location location;
  RETURN_IF_ERROR(WithTreeLocked([&] {
    ASSIGN_OR_RETURN(const Build pinned, folder_.ReadBuild(pin->build));
    ASSIGN_OR_RETURN(const Build current, folder_.ReadMarkedBuild(DeployFolder::kCurrent));
    if (!pinned.record().is_private() && current.id() != pinned.id() &&
        (pinned.sender().empty() || pinned.sender() == current.sender()) &&
        current.Find(pin->program) != nullptr) {
      LeaveRunFolder(*pin);
      pin->build = current.id();
    }
    ASSIGN_OR_RETURN(location, StartLocked(*pin));
    return absl::OkStatus();
  }));
  return location;
}

void Deploy::LeaveRunFolder(Pin& pin) {
  if (std::exchange(pin.state, Pin::kQueued) != Pin::kRunsElsewhere) return;
  const bool is_shared = std::ranges::any_of(pins_, [&](const Pin& other) {
    return other.build == pin.build && other.state == Pin::kRunsElsewhere;
  });
  if (!is_shared) RemoveRunFolder(folder_, folder_.ReadBuild(pin.build).value_or(Build()));
}

void Deploy::RemovePin(PinHandle pin) {
  {
    const std::lock_guard lock(mutex_);
    LeaveRunFolder(*pin);
    pins_.erase(pin);
  }
  CleanUp();
}

void Deploy::SyncAndCleanUp() {
  const uint64_t current = folder_.ReadMark(DeployFolder::kCurrent);
  if (LastSyncedBuild(folder_) && SyncDisk(folder_).ok()) {
    WithTreeLocked([&] {
      const bool is_replaced = folder_.ReadMark(DeployFolder::kCurrent) != current;
      return is_replaced ? absl::OkStatus() : MarkSynced(folder_);
    }).IgnoreError();
  }
  CleanUp();
}

// A failure leaves files for the next call.
void Deploy::CleanUp() {
  const std::lock_guard one_at_a_time(clean_up_mutex_);
  std::optional<UnusedBuilds> unused;
  WithTreeLocked([&] {
    std::set<uint64_t> needed = {folder_.ReadMark(DeployFolder::kCurrent),
                                 folder_.ReadMark(DeployFolder::kShown),
                                 LastSyncedBuild(folder_).value_or(0)};
    for (const Pin& pin : pins_) needed.insert(pin.build);
    std::erase_if(reserved_until_, [](const auto& entry) { return entry.second < Clock::now(); });
    for (const auto& [build, until] : reserved_until_) needed.insert(build);
    CleanUpFormat1(folder_);
    ASSIGN_OR_RETURN(unused, UnusedBuilds::Retire(folder_, needed));
    return absl::OkStatus();
  }).IgnoreError();
  if (!unused) return;
  unused->DeleteFiles();
  WithTreeLocked([&] {
    unused->DeleteRecords();
    return absl::OkStatus();
  }).IgnoreError();
}

}  // namespace jdbg::agent
