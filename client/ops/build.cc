#include "client/ops/build.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/lib/build/sysroot.h"
#include "client/lib/deploy/checkout.h"
#include "client/lib/deploy/preflight.h"
#include "client/lib/symbols/symbol_store.h"

namespace jdbg::ops {
namespace {

Project WithFlags(const v1::ProjectRequest& request, Project project) {
  if (!request.profile().empty()) project.build.profile = request.profile();
  if (!request.build_on().empty()) project.build.is_on_board = request.build_on() == "board";
  return project;
}

// Empty unless the project is one .cu file, with no other way to build it.
Path OnlyCudaFile(const Project& project) {
  const std::vector<Path> files = ListCudaFiles(project.root);
  return files.size() == 1 && !project.compiles() && !IsFile(project.root / "Makefile")
             ? files.front()
             : Path();
}

absl::Status NothingToBuild(const Path& folder, const std::vector<Path>& cuda_files) {
  if (IsFile(folder / "Makefile") || IsFolder(folder / "src")) {
    return absl::NotFoundError(
        "there is no project here that jdbg can build by itself\nGive jdbg.toml a command under "
        "[build], such as command = \"make\", and the paths to send under [deploy].");
  }
  if (cuda_files.size() > 1) {
    return absl::NotFoundError(absl::StrCat(
        "there is no project here, and several .cu files\nName one, as in `jdbg deploy ",
        cuda_files.front().filename().string(), "`."));
  }
  return absl::NotFoundError(
      "there is no project here: no CMakeLists.txt with project() in this folder or above\nGo to "
      "your project's folder, or send ready files with `jdbg deploy PATH...`.");
}

}  // namespace

absl::StatusOr<Built> Build(const Caller& caller, const v1::ProjectRequest& request) {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::Open(caller, request.target()));
  ASSIGN_OR_RETURN(const std::optional<Project> project, ProjectToBuild(workspace, request));
  if (!project) {
    const std::string& path = request.paths(0);
    return absl::InvalidArgumentError(absl::StrCat(
        "'", path,
        Lstat(workspace.Resolve(path)).st_mode == 0 ? "' does not exist" : "' is no .cu file",
        "\nName a .cu file, or none to build the project."));
  }
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(const DeployOptions options, ChooseDeployOptions(workspace, request));
  return BuildFor(*agent, workspace, *project, options);
}

absl::StatusOr<std::optional<Project>> ProjectToBuild(const Workspace& workspace,
                                                      const v1::ProjectRequest& request) {
  RETURN_IF_ERROR(CheckBuildFlags(request));
  if (request.paths_size() == 1 && IsCudaFile(workspace.Resolve(request.paths(0))))
    return LoneProject(workspace, request, workspace.Resolve(request.paths(0)));
  if (!request.paths().empty()) {
    RETURN_IF_ERROR(RefuseBuildFlags(request, "these files are sent as they are"));
    return std::nullopt;
  }
  const Project here = workspace.project.value_or(Project{.root = workspace.absolute_folder()});
  if (workspace.project && here.compiles()) return WithFlags(request, here);
  if (const Path file = OnlyCudaFile(here); !file.empty())
    return LoneProject(workspace, request, file);
  if (here.deploy_paths.empty()) return NothingToBuild(here.root, ListCudaFiles(here.root));
  RETURN_IF_ERROR(RefuseBuildFlags(request, "this project has only ready files"));
  return here;
}

bool IsCudaFile(const Path& path) { return path.extension() == ".cu" && IsFile(path); }

Project LoneProject(const Workspace& workspace, const v1::ProjectRequest& request,
                    const Path& file) {
  Project project{.lone_file = std::filesystem::absolute(file).lexically_normal()};
  project.root = project.lone_file.parent_path();
  if (workspace.project) {
    project.build = workspace.project->build;
    if (OnlyCudaFile(*workspace.project) == project.lone_file)
      project.deploy_paths = workspace.project->deploy_paths;
  }
  project.build.command.clear();
  return WithFlags(request, std::move(project));
}

absl::Status CheckBuildFlags(const v1::ProjectRequest& request) {
  RETURN_IF_ERROR(CheckChoice("profile", request.profile(), {kProfiles.begin(), kProfiles.end()}));
  return CheckChoice("place to build", request.build_on(), {"host", "board"});
}

absl::Status RefuseBuildFlags(const v1::ProjectRequest& request, const std::string& reason) {
  if (request.profile().empty() && request.build_on().empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(request.profile().empty() ? "--build-on" : "--profile",
                   " has no effect, because ", reason, "\nLeave the flag out."));
}

absl::StatusOr<DeployOptions> ChooseDeployOptions(const Workspace& workspace,
                                                  const v1::ProjectRequest& request,
                                                  const Environment& variables) {
  const std::optional<Project>& project = workspace.project;
  const Project settings = project.value_or(Project());
  // `debug` says by itself that symbols are missing, and `run` needs none.
  PreflightOptions preflight{.library_paths = {ValueOf(variables, "LD_LIBRARY_PATH")},
                             .expects_debug_information = false};
  for (const auto& [name, launch] : settings.launches)
    preflight.library_paths.push_back(ValueOf(launch.variables, "LD_LIBRARY_PATH"));
  ASSIGN_OR_RETURN(v1::Checkout checkout,
                   IdentifyCheckout(workspace.home, project, workspace.absolute_folder()));
  v1::Provenance provenance;
  v1::Provenance::Flags& flags = *provenance.mutable_flags();
  flags.set_profile(request.profile());
  flags.set_build_on(request.build_on());
  if (request.has_strip()) flags.set_strip(request.strip());
  const std::string folder_name = project ? project->name() : "default";
  return DeployOptions{.name = checkout.shares() ? settings.deploy_name : folder_name,
                       .tests_name = project ? folder_name + "-tests" : "",
                       .checkout = std::move(checkout),
                       .provenance = std::move(provenance),
                       .symbols = SymbolStore(workspace.home, workspace.symbols_cap),
                       .digest_cache = workspace.home / "cache/digests",
                       .project_root = settings.root,
                       .working_folder = workspace.folder,
                       .job = workspace.job,
                       .strips = request.has_strip() ? request.strip() : settings.strips,
                       .preflight = preflight,
                       .is_forced = request.force()};
}

absl::StatusOr<Built> BuildFor(AgentClient& agent, const Workspace& workspace,
                               const Project& project, const DeployOptions& options) {
  return BuildProject(agent, project, Sysroot(workspace.home, agent.target().name()), options);
}

}  // namespace jdbg::ops
