#ifndef JDBG_AGENT_FILES_BUILD_PLAN_H_
#define JDBG_AGENT_FILES_BUILD_PLAN_H_

#include <set>
#include <string>
#include <vector>

#include "agent/files/deploy_folder.h"

namespace jdbg::agent {

// What a manifest makes of the current build, given what the tree holds now.
class BuildPlan {
 public:
  // Refuses a manifest that would cost a program its files. The caller holds the tree's lock, and
  // the arguments must outlive the plan.
  static absl::StatusOr<BuildPlan> Make(const DeployFolder& folder, const v1::Manifest& manifest);

  // Whether the current build, as it is, is the one that the manifest describes.
  bool ChangesNothing() const;
  // False if only times or provenances differ, which takes no transfer.
  bool ChangesFiles() const;

  const Build& current() const { return current_; }
  // The positions in the manifest of the files that must be sent.
  const std::vector<int>& needed() const { return needed_; }
  uint32_t removed() const { return removed_; }
  const std::vector<std::string>& notes() const { return notes_; }

  // Once the needed files are in `incoming/`: gives them their modes, and lists the new build.
  absl::StatusOr<Build> Finish();

 private:
  BuildPlan(const DeployFolder& folder, const v1::Manifest& manifest);

  absl::Status AddEntry(int index);
  bool CanKeep(const BuildItem& old, BuildItem& item);
  absl::Status CheckPlace(const v1::FileEntry& entry, BuildItem& item, bool& is_in_place);
  absl::Status CheckWritable(const std::string& path);
  bool ReplacesAnotherOrigin() const;
  void AddOtherOrigins();
  void AddProvenances();

  const DeployFolder& folder_;
  const v1::Manifest& manifest_;
  const uint64_t id_ = Build::NewId();
  const bool is_forced_;
  Build current_;
  Build shown_;
  v1::DeployRecord record_;
  std::vector<int> needed_;
  uint32_t removed_ = 0;
  std::vector<std::string> notes_;
  // Deployed folders that somebody has replaced with a link, and the folders below those.
  std::set<absl::string_view> linked_folders_;
  // Folders that the build will make, so that nothing below them is there yet.
  std::set<absl::string_view> new_folders_;
  std::set<absl::string_view> writable_folders_;
};

bool IsForOneRun(const v1::Manifest& manifest);

// Whether the build's latest provenances are those of the manifest.
bool HasProvenances(const Build& build, const v1::Manifest& manifest);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_BUILD_PLAN_H_
