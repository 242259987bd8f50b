#include "client/lib/build/board_build.h"

#include <unistd.h>

#include <tuple>

#include "absl/strings/str_cat.h"
#include "client/lib/build/cmake_build.h"
#include "client/lib/build/command_rebuild.h"
#include "client/lib/build/profiles.h"
#include "client/lib/build/sources.h"
#include "client/lib/deploy/mirror.h"
#include "client/lib/target/remote_session.h"
#include "proto/fields.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

constexpr const char* kScript =
#include "client/lib/build/build_on_board.sh.inc"
    ;
constexpr int kCommandNotFound = 127;

absl::StatusOr<Path> SendSources(AgentClient& agent, const Project& project,
                                 const Path& cmake_source, std::vector<Root> roots,
                                 DeployOptions options) {
  if (!project.lone_file.empty())
    roots.push_back({cmake_source, cmake_source.lexically_relative(project.root)});
  for (Root& root : roots) root.origin = std::string(kBuildOrigin);
  options = ForScratchDeploy(options, absl::StrCat(".", options.name, ".source"),
                             v1::Manifest::PURPOSE_SOURCES);
  options.strips = false;
  options.preflight.reset();
  ASSIGN_OR_RETURN(const v1::DeployReport report, Deploy(agent, roots, options));
  return Path(report.folder());
}

std::vector<std::string> CmakeOptions(const Project& project, const Platform& platform) {
  std::map<std::string, std::string> variables = CmakeVariables(project.build.profile, platform.sm);
  if (platform.sm != 0) {
    // Before 3.18, CMake knows of no GPUs.
    variables["CMAKE_CUDA_ARCHITECTURES"] = "OFF";
    variables["CMAKE_CUDA_FLAGS"] = GpuFlag(platform.sm);
  }
  std::vector<std::string> options;
  options.reserve(variables.size());
  for (const auto& [name, value] : variables)
    options.push_back(absl::StrCat("-D", name, "=", value));
  options.insert(options.end(), project.build.cmake_options.begin(),
                 project.build.cmake_options.end());
  return options;
}

}  // namespace

absl::StatusOr<BoardBuild> BoardBuild::Run(AgentClient& agent, const Project& project,
                                           const Platform& platform, const std::string& name,
                                           const Path& cmake_source, DeployOptions options) {
  ASSIGN_OR_RETURN(Sources sources, ListSources(project, SourceUse::kBuild));
  ASSIGN_OR_RETURN(const Path source, SendSources(agent, project, cmake_source,
                                                  std::move(sources.roots), std::move(options)));
  BoardBuild build(agent, source, source.parent_path() / "builds" / name);

  Environment environment = agent.login_environment();
  AppendToPath("/usr/local/cuda/bin", "PATH", environment);
  environment["CMAKE_BUILD_PARALLEL_LEVEL"] = GetEnv("CMAKE_BUILD_PARALLEL_LEVEL");
  std::erase_if(environment, [](const auto& variable) { return variable.second.empty(); });
  std::vector<std::string> words = {"/bin/sh", "-c"};
  const CommandRebuild rebuild(project, project.root / (".jdbg/last-build-on-" + platform.target),
                               name);
  RETURN_IF_ERROR(rebuild.Begin(environment));
  if (cmake_source.empty()) {
    AddCompilerFlags(project.build.profile, platform.sm, environment);
    environment["NVCC"] = "nvcc";
    environment["JDBG_BUILD_FOLDER"] = build.folder();
    words.push_back("mkdir -p \"$JDBG_BUILD_FOLDER\"\n" + project.build.command);
  } else {
    const Path lists = (source / cmake_source.lexically_relative(project.root)).lexically_normal();
    words.insert(words.end(),
                 {kScript, "sh", lists, build.folder(), absl::StrCat("/", kInstallFolder)});
    for (const std::string& option : CmakeOptions(project, platform)) words.push_back(option);
  }

  v1::StartSession start;
  *start.mutable_program()->mutable_arguments() = ToField(words);
  *start.mutable_program()->mutable_environment() = ToField(environment);
  start.mutable_program()->set_folder(source);
  const auto show = [&](v1::Stream /*stream*/, absl::string_view text) {
    agent.job().ShowOutput(text);
  };
  ASSIGN_OR_RETURN(const auto session, RemoteSession::Start(agent, start, {.on_output = show}));
  session->CloseInput(v1::STREAM_PROGRAM_INPUT);
  ASSIGN_OR_RETURN(const ExitStatus exit, session->WaitUnlessCancelled());
  if (exit.code == kCommandNotFound && !cmake_source.empty()) {
    return absl::NotFoundError(absl::StrCat("cmake is not installed on '", platform.target,
                                            "'\nInstall the packages cmake and g++ there."));
  }
  if (!exit.ok() && !sources.left_out.empty())
    agent.job().Tell(DescribeLeftOut(project.root, sources.left_out));
  if (!exit.ok()) return BuildFailed();
  RETURN_IF_ERROR(rebuild.Finish());
  return build;
}

absl::StatusOr<Path> BoardBuild::Fetch(const Path& path, const Path& into, bool only_code) const {
  MirrorOptions options{.folder = into, .on_progress = agent_->job().progress()};
  v1::SurveyRequest::Root& root = *options.survey.add_roots();
  root.set_path(path);
  root.set_only_executable(only_code);
  if (only_code) root.set_skip("(^|/)(CMakeFiles|_deps/[^/]*-src)$");
  RETURN_IF_ERROR(Mirror(*agent_, options).status());
  const std::vector<Path> copies = ListFolder(into);
  // A root is never reported as a link. One here could lead the deploy to the host's own files.
  return copies.empty() || S_ISLNK(Lstat(copies.front()).st_mode) ? Path() : copies.front();
}

}  // namespace jdbg
