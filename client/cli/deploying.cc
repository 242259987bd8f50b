#include "client/cli/deploying.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/terminal/messages.h"

namespace jdbg::cli {
namespace {

constexpr int kMaxReconnects = 5;

bool IsCudaFile(const Path& path) { return path.extension() == ".cu" && IsFile(path); }

Project WithFlags(const Context& context, Project project) {
  const Arguments& arguments = context.arguments;
  if (!arguments.profile.empty()) project.build.profile = arguments.profile;
  if (!arguments.build_on.empty()) project.build.is_on_board = arguments.build_on == "board";
  return project;
}

Project LoneProject(const Context& context, const Path& file) {
  Project project{.lone_file = std::filesystem::absolute(file).lexically_normal()};
  project.root = project.lone_file.parent_path();
  if (context.project) project.build = context.project->build;
  project.build.command.clear();
  return WithFlags(context, std::move(project));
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
  return BuildProject(agent, project, Sysroot(context.home, agent.target().name()),
                      context.deploy());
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
  if (options.preflight)
    options.preflight->expects_debug_information = project.build.profile != "release";
  return PrepareFiles(built.roots, options);
}

}  // namespace

absl::StatusOr<std::optional<Project>> ProjectToBuild(const Context& context) {
  const std::vector<std::string>& paths = context.arguments.paths;
  if (paths.size() == 1 && IsCudaFile(paths.front())) return LoneProject(context, paths.front());
  if (!paths.empty()) return std::nullopt;
  const Project here = context.project.value_or(Project{.root = std::filesystem::current_path()});
  const bool is_declared = context.project && (here.has_cmake() || !here.build.command.empty());
  if (is_declared) return WithFlags(context, here);
  const std::vector<Path> cuda_files = ListCudaFiles(here.root);
  if (cuda_files.size() == 1 && !IsFile(here.root / "Makefile")) {
    Project project = LoneProject(context, cuda_files.front());
    project.deploy_paths = here.deploy_paths;
    return project;
  }
  if (!here.deploy_paths.empty()) return here;
  return NothingToBuild(here.root, cuda_files);
}

absl::StatusOr<Built> BuildAsAsked(const Context& context) {
  ASSIGN_OR_RETURN(const std::optional<Project> project, ProjectToBuild(context));
  if (!project) {
    const std::string& path = context.arguments.paths.front();
    return absl::InvalidArgumentError(absl::StrCat(
        "'", path, Examine(path).st_mode == 0 ? "' does not exist" : "' is no .cu file",
        "\nName a .cu file, or none to build the project."));
  }
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  return Build(context, *agent, *project);
}

absl::StatusOr<v1::DeployReport> DeployAsAsked(const Context& context) {
  ASSIGN_OR_RETURN(const std::optional<Project> project, ProjectToBuild(context));
  DeployOptions options = context.deploy();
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

absl::StatusOr<std::string> DeployIfSource(const Context& context, AgentClient& agent,
                                           const std::string& program) {
  if (!IsCudaFile(program)) return program;
  DeployOptions options = context.deploy();
  ASSIGN_OR_RETURN(const PreparedFiles files,
                   PrepareBuilt(context, agent, LoneProject(context, program), options));
  RETURN_IF_ERROR(Deploy(agent, files, options).status());
  return Path(program).stem().string();
}

}  // namespace jdbg::cli
