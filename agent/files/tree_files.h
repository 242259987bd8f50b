#ifndef JDBG_AGENT_FILES_TREE_FILES_H_
#define JDBG_AGENT_FILES_TREE_FILES_H_

#include <functional>
#include <string>

#include "agent/files/deploy_folder.h"

// Tells deployed files from those that a program made or edited.

namespace jdbg::agent {

// Whether a program may load or start it, going by its name and permissions.
bool IsCode(const v1::FileEntry& entry);

// By size and time alone.
bool LooksUnchanged(const std::string& place, const BuildItem& item);
// Also true for a file that has another time and the same digest.
bool HasDeployedContent(const std::string& place, const BuildItem& item);

// By any user's process. False if the kernel cannot tell, as for another user's file.
bool IsOpenForWriting(const std::string& file);

// It is open for writing, or has an SQLite journal. Either may hold changes that the file itself
// does not show yet.
bool IsInUseAsData(const std::string& file);

// Gives what is at `place` a free name beside `path` in the tree, and leaves a note. A database's
// journals go with it, since they would damage its successor.
absl::Status SetAside(const DeployFolder& folder, const std::string& place,
                      const std::string& path);

// Visits what `root` holds below `path`, children before their folder. It follows no link and
// enters no other file system. `visit` gets paths relative to `root`.
using PathVisitor = std::function<void(const std::string& path, const struct stat& facts)>;
void WalkTree(const std::string& root, const PathVisitor& visit, const std::string& path = "");

// Whether `build` lists the path, and `root` still has it as it was deployed.
bool IsDeployedAt(const std::string& root, const std::string& path, const Build& build);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_TREE_FILES_H_
