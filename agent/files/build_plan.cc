#include "agent/files/build_plan.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "agent/files/folder_users.h"
#include "agent/files/manifest_check.h"
#include "agent/files/tree_files.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr int kMaxSendersOfOrigin = 8;
constexpr size_t kMaxEditedFilesNamed = 10;

bool HasSameContent(const v1::FileEntry& a, const v1::FileEntry& b) {
  return a.kind() == b.kind() && a.digest() == b.digest() && a.link_target() == b.link_target();
}

absl::Status InTheWay(const v1::FileEntry& entry, const std::string& what) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot deploy ", entry.path(), ": ", what,
                   "\nLeave it out of the deploy, or use --force, which keeps the board's version "
                   "under another name."));
}

// Python takes its cached bytecode for current if the source has the same size and second.
void MoveOutOfSameSecond(const std::string& file, const BuildItem* old, BuildItem& item) {
  if (old == nullptr) return;
  const absl::Time later = absl::FromUnixNanos(old->modified_nanoseconds()) + absl::Seconds(1);
  const absl::Duration ahead = later - absl::FromUnixNanos(item.modified_nanoseconds());
  if (ahead < absl::ZeroDuration() || ahead > absl::Hours(1)) return;
  const std::array<timespec, 2> times = {{{.tv_nsec = UTIME_OMIT}, absl::ToTimespec(later)}};
  utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
  item.set_modified_nanoseconds(ModifiedNanoseconds(Lstat(file)));
}

v1::Provenance WithSender(v1::Provenance provenance, const v1::Manifest& manifest) {
  *provenance.mutable_sender() = manifest.checkout();
  return provenance;
}

}  // namespace

bool IsForOneRun(const v1::Manifest& manifest) {
  return !manifest.provenances().empty() && manifest.provenances(0).is_for_one_run();
}

bool HasProvenances(const Build& build, const v1::Manifest& manifest) {
  return std::ranges::all_of(manifest.provenances(), [&](const v1::Provenance& sent) {
    const v1::Provenance* const known = build.FindProvenance(sent.origin());
    if (known == nullptr) return false;
    v1::Provenance wanted = WithSender(sent, manifest);
    // Running a file that `jdbg deploy` has sent does not make it a stray file.
    if (wanted.is_for_one_run()) wanted.set_is_for_one_run(known->is_for_one_run());
    return wanted.SerializeAsString() == known->SerializeAsString();
  });
}

BuildPlan::BuildPlan(const DeployFolder& folder, const v1::Manifest& manifest)
    : folder_(folder),
      manifest_(manifest),
      is_forced_(manifest.is_forced() || manifest.purpose() != v1::Manifest::PURPOSE_PROGRAMS) {}

absl::StatusOr<BuildPlan> BuildPlan::Make(const DeployFolder& folder,
                                          const v1::Manifest& manifest) {
  BuildPlan plan(folder, manifest);
  ASSIGN_OR_RETURN(plan.current_, folder.ReadMarkedBuild(DeployFolder::kCurrent));
  ASSIGN_OR_RETURN(plan.shown_, folder.ReadMarkedBuild(DeployFolder::kShown));
  plan.record_.set_is_private(IsForOneRun(manifest) && plan.ReplacesAnotherOrigin());
  for (int index = 0; index < manifest.entries_size(); ++index) {
    RETURN_IF_ERROR(plan.AddEntry(index));
  }
  plan.AddOtherOrigins();
  plan.AddProvenances();
  return plan;
}

bool BuildPlan::ReplacesAnotherOrigin() const {
  const std::string& source = manifest_.provenances(0).source();
  return std::ranges::any_of(manifest_.entries(), [&](const v1::FileEntry& entry) {
    const BuildItem* const old = current_.Find(entry.path());
    if (old == nullptr) return Lstat(folder_.InTree(entry.path())).st_mode != 0;
    const v1::Provenance* const known = current_.FindProvenance(old->entry().origin());
    if (known == nullptr) return old->entry().origin() != entry.origin();
    return !known->is_for_one_run() && known->source() != source;
  });
}

absl::Status BuildPlan::AddEntry(int index) {
  const v1::FileEntry& entry = manifest_.entries(index);
  BuildItem& item = *record_.add_items();
  *item.mutable_entry() = entry;
  const BuildItem* const old = current_.Find(entry.path());
  if (old != nullptr && HasSameContent(old->entry(), entry) && CanKeep(*old, item)) {
    item.set_build(old->build());
    return absl::OkStatus();
  }
  item.set_build(id_);
  bool is_in_place = false;
  if (!record_.is_private()) RETURN_IF_ERROR(CheckPlace(entry, item, is_in_place));
  if (entry.kind() == v1::FileEntry::KIND_FILE && !is_in_place) needed_.push_back(index);
  return absl::OkStatus();
}

// For an entry whose content has not changed on the host.
bool BuildPlan::CanKeep(const BuildItem& old, BuildItem& item) {
  const v1::FileEntry& entry = item.entry();
  item.set_modified_nanoseconds(old.modified_nanoseconds());
  const bool is_folder = entry.kind() == v1::FileEntry::KIND_FOLDER;
  if (linked_folders_.contains(ParentOf(entry.path()))) {
    if (is_folder) linked_folders_.insert(entry.path());
    return true;
  }
  const bool is_shown = shown_.Has(old);
  if (!is_shown && entry.kind() != v1::FileEntry::KIND_FILE) return true;
  const std::string place = is_shown ? folder_.InTree(entry.path()) : folder_.OutsideTree(old);
  const struct stat facts = Lstat(place);
  if (facts.st_mode == 0 || (is_shown && new_folders_.contains(ParentOf(entry.path()))))
    return false;
  if (HasDeployedContent(place, old)) {
    if (entry.kind() != v1::FileEntry::KIND_FILE) return true;
    item.set_modified_nanoseconds(ModifiedNanoseconds(facts));
    return (facts.st_mode & ACCESSPERMS) == (entry.mode() & ACCESSPERMS);
  }
  // Edited code must not pass for the build that was sent.
  if (is_forced_ || IsCode(entry) || !is_shown) return false;
  if (is_folder) linked_folders_.insert(entry.path());
  if (notes_.size() < kMaxEditedFilesNamed) {
    notes_.push_back(
        Printable(entry.path() +
                  " was changed on the board and not here, so the board's version stays. "
                  "`jdbg deploy --force` replaces it, and keeps it under another name"));
  }
  return true;
}

absl::Status BuildPlan::CheckPlace(const v1::FileEntry& entry, BuildItem& item, bool& is_in_place) {
  if (linked_folders_.contains(ParentOf(entry.path()))) {
    return InTheWay(entry, "its folder was replaced on the board");
  }
  const bool is_folder = entry.kind() == v1::FileEntry::KIND_FOLDER;
  if (new_folders_.contains(ParentOf(entry.path()))) {
    if (is_folder) new_folders_.insert(entry.path());
    return absl::OkStatus();
  }
  const std::string place = folder_.InTree(entry.path());
  const struct stat facts = Lstat(place);
  if (is_folder && S_ISDIR(facts.st_mode)) return absl::OkStatus();
  if (is_folder) new_folders_.insert(entry.path());
  RETURN_IF_ERROR(CheckWritable(entry.path()));
  if (facts.st_mode == 0 || is_forced_) return absl::OkStatus();

  if (S_ISDIR(facts.st_mode)) {
    std::string made = shown_.Find(entry.path()) == nullptr ? place : "";
    const auto check = [&](const std::string& path, const struct stat& /*facts*/) {
      if (!IsDeployedAt(folder_.tree(), path, shown_)) made = folder_.InTree(path);
    };
    WalkTree(folder_.tree(), check, entry.path());
    return made.empty() ? absl::OkStatus() : InTheWay(entry, made + " was made on the board");
  }
  if (shown_.Find(entry.path()) != nullptr) {
    if (IsCode(entry) || !IsInUseAsData(place)) return absl::OkStatus();
    return InTheWay(entry, place + " is open for writing, or has a database's journal");
  }
  item.set_modified_nanoseconds(-1);
  if (!HasDeployedContent(place, item)) return InTheWay(entry, place + " was made on the board");
  // It is the same, as after the loss of a record.
  if (S_ISREG(facts.st_mode)) chmod(place.c_str(), entry.mode() & ACCESSPERMS);
  item.set_modified_nanoseconds(ModifiedNanoseconds(facts));
  is_in_place = true;
  return absl::OkStatus();
}

absl::Status BuildPlan::CheckWritable(const std::string& path) {
  if (!writable_folders_.insert(ParentOf(path)).second) return absl::OkStatus();
  const std::string parent = folder_.InTree(std::string(ParentOf(path)));
  const struct stat facts = Lstat(parent);
  if (!S_ISDIR(facts.st_mode)) return absl::OkStatus();
  if (facts.st_dev != Lstat(folder_.path() / ".").st_dev) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot deploy ", path, ": another file system is mounted at ", parent,
                     "\nLeave it out of the deploy, or unmount that."));
  }
  if (access(parent.c_str(), W_OK | X_OK) == 0) return absl::OkStatus();
  return WithNextStep(ErrnoError(absl::StrCat("deploy ", path, " into ", parent)),
                      "Give that folder back to this user on the board, with chown or chmod.");
}

void BuildPlan::AddOtherOrigins() {
  std::set<absl::string_view> origins;
  for (const v1::FileEntry& entry : manifest_.entries()) origins.insert(entry.origin());
  // Backwards, so that a folder is kept for the sake of what it holds.
  std::set<absl::string_view> parents;
  for (auto item = current_.items().rbegin(); item != current_.items().rend(); ++item) {
    const v1::FileEntry& entry = item->entry();
    if (FindEntry(manifest_, entry.path()) != nullptr) continue;
    if (origins.contains(entry.origin()) && !parents.contains(entry.path())) {
      if (entry.kind() != v1::FileEntry::KIND_FOLDER) ++removed_;
      continue;
    }
    *record_.add_items() = *item;
    parents.insert(ParentOf(entry.path()));
  }
}

void BuildPlan::AddProvenances() {
  for (const v1::Provenance& sent : manifest_.provenances()) {
    v1::Provenance& added = *record_.add_provenances() = WithSender(sent, manifest_);
    const v1::Provenance* const known = current_.FindProvenance(sent.origin());
    if (known != nullptr && !known->is_for_one_run()) added.set_is_for_one_run(false);
  }
  std::map<absl::string_view, int> room;
  for (const BuildItem& item : record_.items()) room[item.entry().origin()] = kMaxSendersOfOrigin;
  for (const v1::Provenance& old : current_.record().provenances()) {
    const bool is_replaced = old.sender().id() == manifest_.checkout().id() &&
                             std::ranges::any_of(manifest_.entries(), [&](const auto& entry) {
                               return entry.origin() == old.origin();
                             });
    if (!is_replaced && room[old.origin()]-- > 0) *record_.add_provenances() = old;
  }
}

bool BuildPlan::ChangesFiles() const {
  return current_.id() == 0 || record_.items_size() != current_.items().size() ||
         !std::ranges::all_of(record_.items(), std::bind_front(&Build::Has, &current_));
}

bool BuildPlan::ChangesNothing() const {
  const auto is_unchanged = [&](const BuildItem& item) {
    const BuildItem* const old = current_.Find(item.entry().path());
    return old->modified_nanoseconds() == item.modified_nanoseconds() &&
           old->entry().origin() == item.entry().origin() &&
           old->entry().mode() == item.entry().mode();
  };
  // A switch that an obstacle delays can be forced.
  const bool forces_switch =
      manifest_.is_forced() && !current_.record().is_forced() && shown_.id() != current_.id();
  return !forces_switch && !ChangesFiles() && std::ranges::all_of(record_.items(), is_unchanged) &&
         HasProvenances(current_, manifest_);
}

absl::StatusOr<Build> BuildPlan::Finish() {
  // The kernel gives a write the time of its last tick. A time just before that is never given, so
  // even an edit within the same tick shows.
  timespec tick{};
  clock_gettime(CLOCK_REALTIME_COARSE, &tick);
  const std::array<timespec, 2> times = {
      {tick, absl::ToTimespec(absl::TimeFromTimespec(tick) - absl::Nanoseconds(1))}};
  const std::string incoming = folder_.incoming() / "";
  std::optional<int64_t> stored_time;
  for (const int index : needed_) {
    BuildItem& item = *record_.mutable_items(index);
    const std::string file = incoming + DeployFolder::StoredName(item.entry());
    if (chmod(file.c_str(), item.entry().mode() & ACCESSPERMS) != 0 ||
        utimensat(AT_FDCWD, file.c_str(), times.data(), 0) != 0) {
      return ErrnoError("write " + item.entry().path());
    }
    // The file system may round it.
    if (!stored_time) stored_time = ModifiedNanoseconds(Lstat(file));
    item.set_modified_nanoseconds(*stored_time);
    if (item.entry().path().ends_with(".py"))
      MoveOutOfSameSecond(file, current_.Find(item.entry().path()), item);
  }
  record_.set_is_forced(is_forced_);
  StampWithBootTime(record_);
  return Build(std::move(record_), id_);
}

}  // namespace jdbg::agent
