#include "client/lib/deploy/change_watcher.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"

namespace jdbg {
namespace {

constexpr absl::Duration kInterval = absl::Milliseconds(150);
// A file that changes during this many builds in a row is written by the build.
constexpr int kStreakOfAnOutput = 3;

}  // namespace

ChangeWatcher::Stamps ChangeWatcher::Look() const {
  Stamps stamps;
  for (std::string& path : list_()) {
    struct stat facts {};
    stat(path.c_str(), &facts);
    stamps[std::move(path)] = absl::StrCat(facts.st_size, " ", ModifiedNanoseconds(facts), " ",
                                           facts.st_ino, " ", facts.st_mode);
  }
  return stamps;
}

std::vector<std::string> ChangeWatcher::TakeChanges() {
  const Stamps before = std::exchange(known_, Look());
  Stamps differences;
  std::ranges::set_symmetric_difference(before, known_,
                                        std::inserter(differences, differences.end()));
  std::vector<std::string> paths;
  paths.reserve(differences.size());
  for (const auto& [path, stamp] : differences) paths.push_back(path);
  return paths;
}

std::string ChangeWatcher::Wait(const Job& job) {
  std::string changed;
  const std::map<std::string, int> streaks = std::exchange(streaks_, {});
  for (const std::string& path : TakeChanges()) {
    streaks_[path] = 1 + (streaks.contains(path) ? streaks.at(path) : 0);
    if (streaks_[path] < kStreakOfAnOutput) changed = path;
    if (streaks_[path] != kStreakOfAnOutput) continue;
    job.Warn(path +
             " changes during each build, so that change is not deployed\nIf it was yours, save it "
             "again.");
  }
  // An editor saves in several steps, and a checkout writes many files.
  for (absl::Duration pause = kInterval;;) {
    absl::SleepFor(pause);
    const absl::Time start = MonotonicNow();
    const std::vector<std::string> paths = TakeChanges();
    // So that a large tree takes at most a tenth of a CPU.
    pause = std::max(kInterval, 10 * (MonotonicNow() - start));
    // A log that never settles must not hold the rest up.
    const bool is_settled = paths.empty() || std::ranges::find(paths, changed) != paths.end();
    // Rather than an editor's draft, which is gone again.
    const auto present =
        std::ranges::find_if(paths, [&](const auto& path) { return known_.contains(path); });
    if (!paths.empty()) changed = present != paths.end() ? *present : paths.front();
    if (!changed.empty() && is_settled) return changed;
  }
}

}  // namespace jdbg
