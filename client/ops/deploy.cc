#include "client/ops/deploy.h"

#include <sys/stat.h>

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/status.h"
#include "client/lib/build/builder.h"
#include "client/lib/build/sources.h"
#include "client/lib/deploy/change_watcher.h"
#include "client/lib/deploy/file_set.h"
#include "client/ops/build.h"

namespace jdbg::ops {
namespace {

constexpr int kMaxReconnects = 5;

std::vector<std::string> PathsOf(const Workspace& workspace, const v1::ProjectRequest& request) {
  std::vector<std::string> paths;
  for (const std::string& path : request.paths()) paths.push_back(workspace.Resolve(path));
  return paths;
}

absl::StatusOr<PreparedFiles> PrepareBuilt(const Workspace& workspace, AgentClient& agent,
                                           const Project& project, DeployOptions& options) {
  ASSIGN_OR_RETURN(const Built built, BuildFor(agent, workspace, project, options));
  if (built.roots.empty() && project.is_makefile()) {
    return absl::NotFoundError(
        "make has created no file in this folder\nGive jdbg.toml command = \"make\" under [build], "
        "and the "
        "paths to send under [deploy].");
  }
  if (built.roots.empty()) {
    return absl::NotFoundError(
        "the project builds no executable and no shared library\nAdd one with add_executable(), "
        "or send files with `jdbg deploy PATH...`.");
  }
  options.base_folder = built.board_copy;
  options.provenance.MergeFrom(built.provenance);
  if (options.preflight)
    options.preflight->expects_debug_information = project.build.profile != "release";
  return PrepareFiles(built.roots, options);
}

// What cannot be listed just now counts as gone.
std::vector<std::string> ListWatched(const Workspace& workspace,
                                     const v1::ProjectRequest& request) {
  std::vector<std::string> watched;
  std::vector<std::string> ready = PathsOf(workspace, request);
  if (const std::optional<Project> project =
          ProjectToBuild(workspace, request).value_or(std::nullopt)) {
    const Sources sources = ListSources(*project, SourceUse::kBuild).value_or(Sources());
    for (const Root& root : sources.roots) {
      if (!root.is_shallow) watched.push_back(root.source);
    }
    ready.clear();
    for (const std::string& path : project->deploy_paths) {
      // A build command's results are no reason to run it again.
      const bool may_be_built = !project->build.command.empty() && !path.starts_with("..");
      if (!may_be_built) ready.push_back(project->root / path);
    }
  }
  for (const std::string& path : ready) {
    const FileSet files =
        FileSet::List(RootsOfPaths({path}).value_or(std::vector<Root>())).value_or(FileSet());
    for (const auto& [name, item] : files.items()) {
      if (!S_ISDIR(item.facts.st_mode)) watched.push_back(item.source);
    }
  }
  return watched;
}

}  // namespace

absl::StatusOr<v1::DeployReport> Deploy(const Caller& caller, const v1::ProjectRequest& request) {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::Open(caller, request.target()));
  ASSIGN_OR_RETURN(const std::optional<Project> project, ProjectToBuild(workspace, request));
  ASSIGN_OR_RETURN(DeployOptions options, ChooseDeployOptions(workspace, request));
  options.preflight->expects_debug_information = true;
  std::future<absl::StatusOr<PreparedFiles>> ready;
  if (!project) {
    ASSIGN_OR_RETURN(std::vector<Root> roots, RootsOfPaths(PathsOf(workspace, request)));
    // The files are read while ssh connects.
    ready = std::async(std::launch::async, PrepareFiles, std::move(roots), options);
  }
  ASSIGN_OR_RETURN(std::unique_ptr<AgentClient> agent, workspace.Connect());
  ASSIGN_OR_RETURN(const PreparedFiles files,
                   project ? PrepareBuilt(workspace, *agent, *project, options) : ready.get());

  absl::StatusOr<v1::DeployReport> report = jdbg::Deploy(*agent, files, options);
  for (int attempt = 0; absl::IsUnavailable(report.status()) && attempt < kMaxReconnects;
       ++attempt) {
    if (attempt == 0) caller.job.Tell("the link was lost; reconnecting, to resume the transfer");
    if (WaitReadable({caller.job.cancel_fd()}, absl::Seconds(attempt)))
      return caller.job.CheckCancelled();
    const auto again = workspace.Connect();
    if (again.ok()) report = jdbg::Deploy(**again, files, options);
  }
  return report;
}

std::vector<absl::StatusOr<v1::DeployReport>> DeployToEach(
    const Caller& caller, const v1::ProjectRequest& request,
    const std::vector<std::string>& targets) {
  std::vector<std::future<absl::StatusOr<v1::DeployReport>>> deploys;
  for (const std::string& target : targets) {
    v1::ProjectRequest own = request;
    own.set_target(target);
    deploys.push_back(
        std::async(std::launch::async, [&caller, own] { return ops::Deploy(caller, own); }));
  }
  std::vector<absl::StatusOr<v1::DeployReport>> reports;
  for (size_t i = 0; i < targets.size(); ++i) {
    absl::StatusOr<v1::DeployReport>& report = reports.emplace_back(deploys[i].get());
    if (!report.ok()) report = WithContext(report.status(), "'" + targets[i] + "'");
  }
  return reports;
}

absl::Status DeployOnEachSave(
    const Caller& caller, const v1::ProjectRequest& request,
    const std::function<void(const absl::StatusOr<v1::DeployReport>&)>& on_deploy) {
  ASSIGN_OR_RETURN(Workspace workspace, Workspace::Open(caller, request.target()));
  RETURN_IF_ERROR(ProjectToBuild(workspace, request).status());
  ChangeWatcher watcher([&] { return ListWatched(workspace, request); });
  for (v1::ProjectRequest each = request;;) {
    on_deploy(Deploy(caller, each));
    each.mutable_options()->clear_clean();
    caller.job.Tell("watching for changes; Ctrl-C ends that");
    const Path changed = watcher.Wait(caller.job);
    RETURN_IF_ERROR(caller.job.CheckCancelled());
    caller.job.Tell(changed.filename().string() + " changed");
    // jdbg.toml may be what changed.
    workspace = Workspace::Open(caller, request.target()).value_or(workspace);
  }
}

absl::StatusOr<v1::DeployReport> BuildAndDeploy(const Workspace& workspace, AgentClient& agent,
                                                const Project& project, DeployOptions options) {
  options.will_run = true;
  ASSIGN_OR_RETURN(const PreparedFiles files, PrepareBuilt(workspace, agent, project, options));
  return jdbg::Deploy(agent, files, options);
}

}  // namespace jdbg::ops
