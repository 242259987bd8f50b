#include "agent/files/tree_view.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "agent/files/folder_users.h"
#include "agent/files/tree_files.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

using HeldItems = std::map<absl::string_view, const BuildItem*>;

Build Overlay(const Build& wanted, const HeldItems& held) {
  v1::DeployRecord mix;
  for (const BuildItem& item : wanted.items()) {
    if (!held.contains(item.entry().path())) *mix.add_items() = item;
  }
  for (const auto& [path, item] : held) *mix.add_items() = *item;
  return Build(std::move(mix));
}

bool IsReplacedCode(const BuildItem& item, const Build& wanted) {
  const BuildItem* const next = wanted.Find(item.entry().path());
  return next != nullptr && next->build() != item.build() && IsCode(item.entry());
}

HeldItems ListReplacedCode(const Build& shown, const Build& wanted) {
  HeldItems code;
  for (const BuildItem& item : shown.items()) {
    if (IsReplacedCode(item, wanted)) code[item.entry().path()] = &item;
  }
  return code;
}

HeldItems ListObsolete(const Build& shown, const Build& wanted) {
  HeldItems obsolete;
  for (const BuildItem& item : shown.items()) {
    if (wanted.Find(item.entry().path()) == nullptr) obsolete[item.entry().path()] = &item;
  }
  return obsolete;
}

bool IsObstructed(const DeployFolder& folder, const Build& shown, const BuildItem& item) {
  if (shown.Has(item)) return false;
  const std::string place = folder.InTree(item.entry().path());
  if (shown.Find(item.entry().path()) != nullptr)
    return !IsCode(item.entry()) && IsInUseAsData(place);
  return Lstat(place).st_mode != 0 && !HasDeployedContent(place, item);
}

bool MayLoadReplacedCode(const DeployFolder& folder, const TreeHold& hold, const Build& shown,
                         const Build& wanted) {
  return std::ranges::any_of(hold.build.items(), [&](const BuildItem& item) {
    const std::string& path = item.entry().path();
    return IsReplacedCode(item, wanted) && shown.Has(item) &&
           !(path == hold.program && HasFileOpen(hold.pid, folder.InTree(path)));
  });
}

}  // namespace

TreeView ChooseTreeView(const DeployFolder& folder, const Build& shown, const Build& wanted,
                        const std::vector<TreeHold>& holds, bool is_wanted_running) {
  TreeView view;
  HeldItems held;
  std::string user;
  for (const TreeHold& hold : holds) {
    if (wanted.HasAll(hold.build) || (hold.is_queued && !shown.HasAll(hold.build))) continue;
    user = absl::StrCat(hold.is_queued ? "the queued run of " : "the run of ",
                        Printable(hold.program));
    if (!hold.keeps_everything && !MayLoadReplacedCode(folder, hold, shown, wanted)) continue;
    view.note =
        absl::StrCat("the earlier build stays in ", folder.tree(), " until ", user, " ends");
    if (hold.keeps_everything || !is_wanted_running) return view;
    held = ListReplacedCode(shown, wanted);
  }

  HeldItems obsolete = ListObsolete(shown, wanted);
  if (!obsolete.empty() && user.empty()) user = FindProcessUsing(folder, shown, &wanted);
  if (!obsolete.empty() && !user.empty()) {
    if (held.empty()) {
      view.note = absl::StrCat("files that are no longer deployed, such as ",
                               Printable(obsolete.rbegin()->first), ", stay while ", user, " runs");
    }
    held.merge(obsolete);
  }
  view.build = held.empty() ? wanted : Overlay(wanted, held);
  if (!held.empty() && shown.HasAll(*view.build) && view.build->HasAll(shown)) view.build.reset();
  return view;
}

void AvoidObstacles(const DeployFolder& folder, const Build& shown, TreeView& view) {
  if (!view.build) return;
  v1::DeployRecord mix;
  std::string obstacle;
  for (const BuildItem& item : view.build->items()) {
    const bool is_obstructed = IsObstructed(folder, shown, item);
    if (is_obstructed) obstacle = folder.InTree(item.entry().path());
    if (const BuildItem* const kept = is_obstructed ? shown.Find(item.entry().path()) : &item)
      *mix.add_items() = *kept;
  }
  if (obstacle.empty()) return;
  view.note = Printable(obstacle +
                        " has not been replaced, because a program has made it or is writing to "
                        "it. `jdbg deploy --force` replaces it, and keeps it under another name");
  view.build.emplace(std::move(mix));
  if (shown.HasAll(*view.build) && view.build->HasAll(shown)) view.build.reset();
}

}  // namespace jdbg::agent
