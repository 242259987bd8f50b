#include "client/ops/build.h"

#include <utility>
#include <vector>

#include <re2/re2.h>
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/build/sysroot.h"
#include "client/lib/ci/suite_folder.h"
#include "client/lib/deploy/checkout.h"
#include "client/lib/deploy/preflight.h"
#include "client/lib/symbols/symbol_store.h"
#include "jdbg/suite/suite.pb.h"
#include "proto/fields.h"

namespace jdbg::ops {
namespace {

// Empty unless the project is one .cu file, with no other way to build it.
Path OnlyCudaFile(const Project& project) {
  const std::vector<Path> files = ListCudaFiles(project.root);
  return files.size() == 1 && !project.compiles() && FindMakefile(project.root).empty()
             ? files.front()
             : Path();
}

absl::Status CheckOptionsFit(const Project& project) {
  const BuildSettings& build = project.build;
  const char* flag = nullptr;
  if (!build.preset.empty() && (project.is_opaque() || !project.lone_file.empty()))
    flag = "--preset";
  if (!build.command.empty() && !build.only.empty()) flag = "--only";
  if (!build.command.empty() && !build.defines.empty()) flag = "-D";
  if (flag == nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      flag,
      " has no effect, because this is not a CMake project that jdbg configures\nLeave it out",
      build.command.empty() ? "." : ", or put it into the command in jdbg.toml."));
}

// The first that was given. Null if none was.
const char* FindBuildFlag(const v1::ProjectRequest& request) {
  const v1::BuildOptions& options = request.options();
  for (const auto& [is_given, flag] : {std::pair{!request.profile().empty(), "--profile"},
                                       {!request.build_on().empty(), "--build-on"},
                                       {!options.preset().empty(), "--preset"},
                                       {!options.only().empty(), "--only"},
                                       {!options.defines().empty(), "-D"},
                                       {options.has_keep_flags(), "--keep-flags"},
                                       {options.jobs() != 0, "-j"},
                                       {options.clean(), "--clean"},
                                       {options.show_commands(), "--show-commands"}}) {
    if (is_given) return flag;
  }
  return nullptr;
}

absl::StatusOr<Built> BuildWith(const Workspace& workspace, const Project& project,
                                Platform platform, Connector connect,
                                const DeployOptions& options) {
  RETURN_IF_ERROR(CheckOptionsFit(project));
  BuildRequest request{project, std::move(platform), std::move(connect), workspace.home, options};
  if (!project.has_cmake() || project.is_opaque()) return BuildProject(std::move(request));
  // try_run() reaches the board in the way that it does for `jdbg test`.
  const ci::SuiteFolder tools(project.root / ".jdbg/emulators" / request.platform.target);
  RETURN_IF_ERROR(WithNextStep(MakeFolders(tools.path().parent_path()), kReadOnlyProjectAdvice));
  ASSIGN_OR_RETURN(const Fd lock, tools.Begin(workspace.job));
  suite::Plan plan;
  plan.set_jdbg_home(workspace.home);
  plan.set_project_root(project.root);
  plan.add_targets(request.platform.target);
  RETURN_IF_ERROR(ci::Save(plan, tools.plan()));
  request.emulator = tools.emulator();
  return BuildProject(std::move(request));
}

absl::Status NothingToBuild(const Path& folder, const std::vector<Path>& cuda_files) {
  if (IsFolder(folder / "src")) {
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
  ASSIGN_OR_RETURN(const DeployOptions options, ChooseDeployOptions(workspace, request));
  std::unique_ptr<AgentClient> agent;
  const auto connect = [&]() -> absl::StatusOr<AgentClient*> {
    if (agent == nullptr) {
      ASSIGN_OR_RETURN(agent, workspace.Connect());
    }
    return agent.get();
  };
  ASSIGN_OR_RETURN(const v1::Target target, workspace.targets().Load(workspace.ChosenTarget()));
  if (const std::optional<Platform> known = Platform::Remembered(target.name(), workspace.home))
    return BuildWith(workspace, *project, *known, connect, options);
  RETURN_IF_ERROR(connect().status());
  return BuildFor(*agent, workspace, *project, options);
}

Project WithFlags(const v1::ProjectRequest& request, Project project) {
  BuildSettings& build = project.build;
  const v1::BuildOptions& options = request.options();
  if (!request.profile().empty()) build.profile = request.profile();
  if (!request.build_on().empty()) build.place = request.build_on();
  if (!options.preset().empty()) build.preset = options.preset();
  if (options.has_keep_flags()) build.keeps_flags = options.keep_flags();
  build.only = ToVector(options.only());
  build.defines = ToVector(options.defines());
  build.jobs = options.jobs();
  build.cleans = options.clean();
  build.shows_commands = options.show_commands();
  return project;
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
  if (here.compiles()) return WithFlags(request, here);
  if (const Path file = OnlyCudaFile(here); !file.empty())
    return LoneProject(workspace, request, file);
  if (const Path makefile = FindMakefile(here.root); here.deploy_paths.empty() && !makefile.empty())
    return LoneProject(workspace, request, makefile);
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
  project.build.preset.clear();
  if (project.is_makefile()) project.source_roots = ListNeighbours(project.lone_file);
  if (workspace.project && workspace.project->root != project.root)
    project.build.extra_files.clear();
  return WithFlags(request, std::move(project));
}

absl::Status CheckBuildFlags(const v1::ProjectRequest& request) {
  RETURN_IF_ERROR(CheckChoice("profile", request.profile(), {kProfiles.begin(), kProfiles.end()}));
  for (const std::string& define : request.options().defines()) {
    if (RE2::FullMatch(define, R"((?s)[\w.:+/][\w.:+/-]*=.*)")) continue;
    return absl::InvalidArgumentError("-D " + Printable(define) +
                                      " is not NAME=VALUE\nWrite it as in -D WITH_CAMERA=ON.");
  }
  for (const std::string& target : request.options().only()) {
    if (RE2::FullMatch(target, R"([^\s=-][^\s=]*)")) continue;
    return absl::InvalidArgumentError("'" + Printable(target) +
                                      "' cannot name a target\nGive --only once for each target.");
  }
  return CheckChoice("place to build", request.build_on(), {"host", "board"});
}

absl::Status RefuseBuildFlags(const v1::ProjectRequest& request, const std::string& reason) {
  const char* const flag = FindBuildFlag(request);
  if (flag == nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " has no effect, because ", reason, "\nLeave the flag out."));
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
  v1::BuildOptions& lasting = *flags.mutable_options() = request.options();
  lasting.clear_jobs();
  lasting.clear_clean();
  lasting.clear_show_commands();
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
  ASSIGN_OR_RETURN(Platform platform, Platform::OfAndRemember(agent, workspace.home));
  return BuildWith(
      workspace, project, std::move(platform), [&] { return &agent; }, options);
}

}  // namespace jdbg::ops
