#ifndef JDBG_AGENT_FILES_TREE_VIEW_H_
#define JDBG_AGENT_FILES_TREE_VIEW_H_

#include <optional>
#include <string>
#include <vector>

#include "agent/files/deploy_folder.h"

namespace jdbg::agent {

// A session's claim on the tree.
struct TreeHold {
  Build build;
  std::string program;
  // The program or its debugger. Zero until that has started.
  pid_t pid = 0;
  bool is_queued = false;
  // Else it keeps only the code that it may still load, and sees new data files as they come.
  bool keeps_everything = false;
};

struct TreeView {
  // Unset if the tree stays as it is. It has another id than the wanted build if it is a mix.
  std::optional<Build> build;
  // For the user, if the tree will differ from the wanted build.
  std::string note;
};

// What the tree can show of `wanted` now, without taking anything from a program that uses it.
// While any code must stay, the whole tree does, so that it shows one build. But a program of
// `wanted` that has started needs its data files in its working folder.
TreeView ChooseTreeView(const DeployFolder& folder, const Build& shown, const Build& wanted,
                        const std::vector<TreeHold>& holds, bool is_wanted_running);

// For a switch that has been delayed: takes out of the view what would replace a file that a
// program has made, or has begun to write to, since the deploy was checked.
void AvoidObstacles(const DeployFolder& folder, const Build& shown, TreeView& view);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_TREE_VIEW_H_
