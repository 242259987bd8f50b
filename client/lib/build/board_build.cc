#include "client/lib/build/board_build.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/elf_image.h"
#include "base/shell.h"
#include "client/lib/build/build_results.h"
#include "client/lib/build/cmake_build.h"
#include "client/lib/build/command_rebuild.h"
#include "client/lib/build/lone_file.h"
#include "client/lib/build/makefile_build.h"
#include "client/lib/build/profiles.h"
#include "client/lib/target/board_tool.h"
#include "client/lib/target/installer.h"
#include "proto/fields.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

constexpr const char* kScript =
#include "client/lib/build/build_on_board.sh.inc"
    ;
constexpr int kCommandNotFound = 127;

std::vector<std::string> CmakeOptions(const BuildRequest& request) {
  const Platform& platform = request.platform;
  std::map<std::string, std::string> variables =
      CmakeVariables(request.project.build.profile, platform.sm);
  if (platform.sm != 0) {
    // Before 3.18, CMake knows of no GPUs.
    variables["CMAKE_CUDA_ARCHITECTURES"] = "OFF";
    variables["CMAKE_CUDA_FLAGS"] = GpuFlag(platform.sm);
  }
  variables["CMAKE_INSTALL_PREFIX"] = absl::StrCat("/", kInstallFolder);
  std::vector<std::string> options;
  for (const auto& [name, value] : variables) {
    // Here the build can run the programs that list their tests, and the host cannot.
    if (!request.for_tests || !name.ends_with("_DISCOVERY_MODE"))
      options.push_back(absl::StrCat("-D", name, "=", value));
  }
  if (!request.project.build.preset.empty()) options.emplace_back("-B.");
  for (const std::string& option : CmakeOptionsOf(request.project.build)) options.push_back(option);
  return options;
}

}  // namespace

absl::StatusOr<std::vector<Root>> BoardBuild::Run() {
  if (project_.is_makefile()) {
    ASSIGN_OR_RETURN(make_, MakefileBuild::Of(project_));
  }
  RETURN_IF_ERROR(SendSources());
  const BuildSettings& settings = project_.build;
  Environment environment = agent_.login_environment();
  AppendToPath("/usr/local/cuda/bin", "PATH", environment);
  environment["CMAKE_BUILD_PARALLEL_LEVEL"] =
      settings.jobs != 0 ? std::to_string(settings.jobs) : GetEnv("CMAKE_BUILD_PARALLEL_LEVEL");
  AllowOldCmakeLists(environment);
  if (settings.shows_commands) environment["VERBOSE"] = "1";
  std::erase_if(environment, [](const auto& variable) { return variable.second.empty(); });
  if (settings.cleans) RETURN_IF_ERROR(RunTool({"rm", "-rf", folder_}, environment));
  if (make_) {
    const MakefileBuild& make = *make_;
    RETURN_IF_ERROR(RunCommand(ShellJoin(make.Command()), make.Identity(), environment));
    const auto is_made = [&](const v1::FileEntry& file) {
      return !make.IsSource(Path(file.path()).lexically_relative(source_));
    };
    ASSIGN_OR_RETURN(
        const Path copy,
        Fetch(source_, {.folder = site_.folder / "made", .is_wanted = is_made}, kOnlyForBuilding));
    return ListMadeFiles(copy, std::bind_front(&MakefileBuild::IsSource, &make));
  }
  if (!settings.command.empty()) {
    if (settings.jobs != 0) AskForJobs(settings.jobs, environment);
    RETURN_IF_ERROR(RunCommand(settings.command, "", environment));
    return std::vector<Root>();
  }
  RETURN_IF_ERROR(RunCmake(environment));
  return FetchCmakeResults();
}

absl::Status BoardBuild::SendSources() {
  ASSIGN_OR_RETURN(Sources sources, ListSources(project_, SourceUse::kBuild));
  left_out_ = sources.left_out;
  if (make_) sources.roots = make_->sources();
  Path lists;
  if (!project_.lone_file.empty() && !project_.is_makefile()) {
    ASSIGN_OR_RETURN(const Path written, WriteLoneProject(project_));
    lists = written.lexically_relative(project_.root);
    sources.roots.push_back({written, lists});
  }
  for (Root& root : sources.roots) root.origin = std::string(kBuildOrigin);
  // Makefiles of several folders may have one deploy, and each builds beside its sources.
  const std::string name = absl::StrCat(
      ".", request_.deploy.name, project_.is_makefile() ? "." + project_.name() : "", ".source");
  DeployOptions options = ForScratchDeploy(request_.deploy, name, v1::Manifest::PURPOSE_SOURCES);
  options.strips = false;
  options.preflight.reset();
  ASSIGN_OR_RETURN(const v1::DeployReport report, Deploy(agent_, sources.roots, options));
  source_ = board_copy_ = report.folder();
  folder_ = source_.parent_path() / "builds" / site_.name;
  if (make_) source_ = board_copy_ /= make_->place();
  if (request_.for_tests) {
    ASSIGN_OR_RETURN(link_, request_.for_tests->link_on_board(source_));
    source_ = project_.root;
    folder_ = site_.folder;
  }
  cmake_source_ = lists.empty() ? source_ : source_ / lists;
  return absl::OkStatus();
}

ProfileRules BoardBuild::rules() const {
  return {project_.build, request_.platform, project_.is_opaque() ? folder_ : folder_ / "build"};
}

absl::Status BoardBuild::RunTool(const std::vector<std::string>& words,
                                 const Environment& environment) const {
  ASSIGN_OR_RETURN(const Path agent, AgentPath(agent_.target()));
  v1::Process process;
  *process.mutable_arguments() = ToField(rules().Wrap(agent, words));
  *process.mutable_environment() = ToField(environment);
  process.set_folder(source_);
  ASSIGN_OR_RETURN(const ExitStatus exit, RunBoardTool(agent_, process));
  *process.mutable_arguments() = ToField(std::vector<std::string>{
      "/bin/sh", "-c", R"([ ! -e "$0" ] || { sort -u "$0"; rm "$0"; })", rules().notes_file()});
  std::string notes;
  RETURN_IF_ERROR(RunBoardTool(agent_, process, &notes).status());
  if (!notes.empty()) agent_.job().Tell(rules().Summarize(notes));
  if (exit.ok()) return absl::OkStatus();
  if (exit.code == kCommandNotFound && !project_.is_opaque()) {
    return absl::NotFoundError(absl::StrCat("cmake is not installed on '", request_.platform.target,
                                            "'\nInstall the packages cmake and g++ there."));
  }
  if (!left_out_.empty()) agent_.job().Tell(DescribeLeftOut(project_.root, left_out_));
  return BuildFailed();
}

absl::Status BoardBuild::RunCommand(const std::string& command, const std::string& identity,
                                    Environment environment) const {
  const CommandRebuild rebuild(project_,
                               project_.root / (".jdbg/last-build-on-" + request_.platform.target),
                               site_.name + rules().Identity() + rules().CmakeScript() + identity);
  RETURN_IF_ERROR(rebuild.Begin(environment));
  AddCompilerFlags(project_.build.profile, request_.platform.sm, environment);
  environment["NVCC"] = "nvcc";
  environment["JDBG_BUILD_FOLDER"] = folder_;
  RETURN_IF_ERROR(
      RunTool({"/bin/sh", "-c", "mkdir -p \"$JDBG_BUILD_FOLDER\"\n" + command}, environment));
  return rebuild.Finish();
}

absl::Status BoardBuild::RunCmake(const Environment& environment) const {
  std::vector<std::string> words = {"/bin/sh",
                                    "-c",
                                    kScript,
                                    "sh",
                                    cmake_source_,
                                    folder_,
                                    request_.for_tests ? "" : absl::StrCat("/", kInstallFolder),
                                    absl::StrCat("# ", DigestOfPresets(project_.root),
                                                 rules().Identity(), "\n", rules().CmakeScript()),
                                    absl::StrJoin(project_.build.only, " "),
                                    site_.data_stamp};
  for (const std::string& option : CmakeOptions(request_)) words.push_back(option);
  return RunTool(words, environment);
}

absl::StatusOr<std::vector<Root>> BoardBuild::FetchCmakeResults() {
  if (request_.for_tests) {
    RETURN_IF_ERROR(Fetch(folder_ / "build", {.folder = site_.folder}, kOnlyForBuilding).status());
    return std::vector<Root>();
  }
  ASSIGN_OR_RETURN(const Path stage,
                   Fetch(folder_ / "install", {.folder = site_.folder / "installed"}));
  ASSIGN_OR_RETURN(const Path copy,
                   Fetch(folder_ / "build", {.folder = site_.folder / "built"}, kOnlyForBuilding));
  board_copy_ =
      ListFolder(stage).empty() ? folder_ / "build" : folder_ / "install" / kInstallFolder;
  std::vector<Path> artifacts;
  for (const Root& file : ListMadeFiles(copy, [](const Path&) { return false; })) {
    if (IsExecutableFile(file.source) && ElfImage::Open(file.source).ok())
      artifacts.push_back(file.source);
  }
  return ChooseCmakeResults({stage, copy, artifacts, /*is_from_board=*/true}, agent_.job());
}

absl::StatusOr<Path> BoardBuild::FetchMade(const Path& relative, bool is_in_build_folder,
                                           const Path& into) const {
  return Fetch((is_in_build_folder ? folder_ : source_) / relative, {.folder = into});
}

absl::StatusOr<Path> BoardBuild::Fetch(const Path& path, MirrorOptions options,
                                       const char* skip) const {
  options.on_progress = agent_.job().progress();
  v1::SurveyRequest::Root& root = *options.survey.add_roots();
  root.set_path(path);
  root.set_skip(skip);
  RETURN_IF_ERROR(Mirror(agent_, options).status());
  const std::vector<Path> copies = ListFolder(options.folder);
  // A root is never reported as a link. One here could lead the deploy to the host's own files.
  return copies.empty() || S_ISLNK(Lstat(copies.front()).st_mode) ? Path() : copies.front();
}

}  // namespace jdbg
