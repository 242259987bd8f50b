#include "client/frontends/cli/deploying.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/frontends/terminal/messages.h"

namespace jdbg::cli {
namespace {

constexpr int kMaxReconnects = 5;

Project WithFlags(const Context& context, Project project) {
  const Arguments& arguments = context.arguments;
  if (!arguments.profile.empty()) project.build.profile = arguments.profile;
  if (!arguments.build_on.empty()) project.build.is_on_board = arguments.build_on == "board";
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

absl::StatusOr<Built> Build(const Context& context, AgentClient& agent, const Project& project) {
  ASSIGN_OR_RETURN(const DeployOptions options, context.deploy());
  return BuildProject(agent, project, Sysroot(context.home, agent.target().name()), options);
}

absl::StatusOr<PreparedFiles> PrepareBuilt(const Context& context, AgentClient& agent,
                                           const Project& project, DeployOptions& options) {
  ASSIGN_OR_RETURN(const Built built, Build(context, agent, project));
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

}  // namespace

bool IsCudaFile(const Path& path) { return path.extension() == ".cu" && IsFile(path); }

Project LoneProject(const Context& context, const Path& file) {
  Project project{.lone_file = std::filesystem::absolute(file).lexically_normal()};
  project.root = project.lone_file.parent_path();
  if (context.project) {
    project.build = context.project->build;
    if (OnlyCudaFile(*context.project) == project.lone_file)
      project.deploy_paths = context.project->deploy_paths;
  }
  project.build.command.clear();
  return WithFlags(context, std::move(project));
}

absl::Status RefuseBuildFlags(const Context& context, const std::string& reason) {
  const Arguments& arguments = context.arguments;
  if (arguments.profile.empty() && arguments.build_on.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(arguments.profile.empty() ? "--build-on" : "--profile",
                   " has no effect, because ", reason, "\nLeave the flag out."));
}

absl::StatusOr<std::optional<Project>> ProjectToBuild(const Context& context) {
  const std::vector<std::string>& paths = context.arguments.paths;
  if (paths.size() == 1 && IsCudaFile(paths.front())) return LoneProject(context, paths.front());
  if (!paths.empty()) {
    RETURN_IF_ERROR(RefuseBuildFlags(context, "these files are sent as they are"));
    return std::nullopt;
  }
  const Project here = context.project.value_or(Project{.root = std::filesystem::current_path()});
  if (context.project && here.compiles()) return WithFlags(context, here);
  if (const Path file = OnlyCudaFile(here); !file.empty()) return LoneProject(context, file);
  if (here.deploy_paths.empty()) return NothingToBuild(here.root, ListCudaFiles(here.root));
  RETURN_IF_ERROR(RefuseBuildFlags(context, "this project has only ready files"));
  return here;
}

absl::StatusOr<Built> BuildAsAsked(const Context& context) {
  ASSIGN_OR_RETURN(const std::optional<Project> project, ProjectToBuild(context));
  if (!project) {
    const std::string& path = context.arguments.paths.front();
    return absl::InvalidArgumentError(
        absl::StrCat("'", path, Lstat(path).st_mode == 0 ? "' does not exist" : "' is no .cu file",
                     "\nName a .cu file, or none to build the project."));
  }
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  return Build(context, *agent, *project);
}

absl::StatusOr<v1::DeployReport> DeployAsAsked(const Context& context) {
  ASSIGN_OR_RETURN(const std::optional<Project> project, ProjectToBuild(context));
  ASSIGN_OR_RETURN(DeployOptions options, context.deploy());
  std::future<absl::StatusOr<PreparedFiles>> ready;
  if (!project) {
    ASSIGN_OR_RETURN(std::vector<Root> roots, RootsOfPaths(context.arguments.paths));
    // The files are read while ssh connects.
    ready = std::async(std::launch::async, PrepareFiles, std::move(roots), options);
  }
  ASSIGN_OR_RETURN(std::unique_ptr<AgentClient> agent, context.Connect(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const PreparedFiles files,
                   project ? PrepareBuilt(context, *agent, *project, options) : ready.get());

  absl::StatusOr<v1::DeployReport> report = Deploy(*agent, files, options);
  for (int attempt = 0; absl::IsUnavailable(report.status()) && attempt < kMaxReconnects;
       ++attempt) {
    if (attempt == 0) Tell("the link was lost; trying to go on from what has arrived");
    absl::SleepFor(absl::Seconds(attempt));
    const auto again = context.Connect(context.ChosenTarget());
    if (again.ok()) report = Deploy(**again, files, options);
  }
  return report;
}

absl::StatusOr<v1::DeployReport> BuildAndDeploy(const Context& context, AgentClient& agent,
                                                const Project& project, DeployOptions options) {
  options.will_run = true;
  ASSIGN_OR_RETURN(const PreparedFiles files, PrepareBuilt(context, agent, project, options));
  return Deploy(agent, files, options);
}

}  // namespace jdbg::cli
