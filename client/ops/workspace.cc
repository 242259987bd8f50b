#include "client/ops/workspace.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/status.h"

namespace jdbg::ops {

absl::StatusOr<Workspace> Workspace::Open(const Caller& caller, const std::string& target,
                                          const std::vector<std::string>& source_roots) {
  RETURN_IF_ERROR(caller.job.CheckCancelled());
  Workspace workspace{caller.folder, caller.job, target.empty() ? caller.target : target};
  ASSIGN_OR_RETURN(workspace.home, JdbgHome());
  ASSIGN_OR_RETURN(workspace.project, FindProject(workspace.absolute_folder()));
  if (const std::string cap = GetEnv("JDBG_SYMBOLS_MB"); !cap.empty()) {
    uint32_t megabytes = 0;
    if (!absl::SimpleAtoi(cap, &megabytes)) {
      return absl::InvalidArgumentError("JDBG_SYMBOLS_MB is '" + cap +
                                        "'\nGive a whole number of megabytes.");
    }
    workspace.symbols_cap = megabytes * uint64_t{1'000'000};
  }

  std::vector<Path>& roots = workspace.source_roots;
  for (const std::string& root : source_roots) {
    if (!IsFolder(roots.emplace_back(workspace.Resolve(root))))
      return absl::NotFoundError("--source-root " + root + " is not a folder\nCheck the path.");
  }
  const Project project = workspace.project.value_or(Project{.root = workspace.absolute_folder()});
  roots.insert(roots.end(), project.source_roots.begin(), project.source_roots.end());
  roots.push_back(project.root);
  return workspace;
}

Path Workspace::absolute_folder() const {
  return folder.empty() ? std::filesystem::current_path() : std::filesystem::canonical(folder);
}

std::string Workspace::ChosenTarget() const {
  return targets().ChooseName(named_target, project ? project->target : "");
}

std::vector<std::string> Workspace::ChosenTargets() const {
  const std::string listed = ChosenTarget();
  std::vector<std::string> names;
  for (const absl::string_view name :
       absl::StrSplit(listed, absl::ByAnyChar(", \n"), absl::SkipEmpty())) {
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  // Its error names the problem.
  return names.empty() ? std::vector{listed} : names;
}

absl::StatusOr<Transport> Workspace::Reach(const std::string& target) const {
  ASSIGN_OR_RETURN(v1::Target loaded, targets().Load(target));
  return Transport(std::move(loaded), home, job);
}

absl::StatusOr<std::unique_ptr<AgentClient>> Workspace::Connect(const std::string& target) const {
  ASSIGN_OR_RETURN(const Transport transport, Reach(target));
  return AgentClient::Connect(transport);
}

absl::StatusOr<std::unique_ptr<AgentClient>> Workspace::ConnectToAnyVersion() const {
  ASSIGN_OR_RETURN(const Transport transport, Reach(ChosenTarget()));
  return AgentClient::ConnectToAnyVersion(transport);
}

absl::Status CheckChoice(const char* what, const std::string& value,
                         const std::vector<std::string>& choices) {
  if (value.empty() || std::ranges::count(choices, value) > 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "there is no ", what, " '", value, "'\nGive one of: ", absl::StrJoin(choices, ", "), "."));
}

}  // namespace jdbg::ops
