#include "agent/files/run_folder.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "agent/files/tree_files.h"

namespace jdbg::agent {
namespace {

void LinkToOtherFiles(const DeployFolder& folder, const std::string& path, const Build& build,
                      const Build& shown, const Path& run) {
  for (const Path& entry : ListFolder(folder.InTree(path))) {
    const std::string inner = Path(path) / entry.filename();
    if (build.Find(inner) != nullptr || shown.Find(inner) != nullptr) continue;
    std::ignore = symlink(folder.InTree(inner).c_str(), (run / inner).c_str());
  }
}

// Returns false with errno set.
bool LinkItem(const DeployFolder& folder, const BuildItem& item, const std::string& place) {
  const v1::FileEntry& entry = item.entry();
  if (entry.kind() == v1::FileEntry::KIND_FOLDER) return mkdir(place.c_str(), ACCESSPERMS) == 0;
  if (entry.kind() == v1::FileEntry::KIND_SYMLINK) {
    return symlink(entry.link_target().c_str(), place.c_str()) == 0;
  }
  // A program may write to a data file, and that must have one path for its journal to be found.
  const std::string source = folder.Locate(item);
  const bool is_in_tree = source == folder.InTree(entry.path());
  if (is_in_tree && (!IsCode(entry) || !HasDeployedContent(source, item))) {
    return symlink(source.c_str(), place.c_str()) == 0;
  }
  return link(source.c_str(), place.c_str()) == 0;
}

}  // namespace

absl::StatusOr<Path> MakeRunFolder(const DeployFolder& folder, const Build& build) {
  const Path run = folder.runs() / std::to_string(build.id());
  RETURN_IF_ERROR(MakeFolders(run));
  ASSIGN_OR_RETURN(const Build shown, folder.ReadMarkedBuild(DeployFolder::kShown));
  LinkToOtherFiles(folder, "", build, shown, run);
  for (const BuildItem& item : build.items()) {
    const std::string place = run / item.entry().path();
    if (!LinkItem(folder, item, place) && errno != EEXIST) return ErrnoError("create " + place);
    if (item.entry().kind() == v1::FileEntry::KIND_FOLDER) {
      LinkToOtherFiles(folder, item.entry().path(), build, shown, run);
    }
  }
  return run;
}

void RemoveRunFolder(const DeployFolder& folder, const Build& build) {
  const std::string run = folder.runs() / std::to_string(build.id());
  if (!IsFolder(run)) return;
  WalkTree(run, [&](const std::string& path, const struct stat& /*facts*/) {
    const std::string place = absl::StrCat(run, "/", path);
    if (ReadLink(place) == folder.InTree(path) || IsDeployedAt(run, path, build)) {
      std::ignore = remove(place.c_str());
    }
  });
  if (rmdir(run.c_str()) != 0) {
    folder.AddNote("a program made files beside its own file. They are kept in " + run);
  }
}

}  // namespace jdbg::agent
