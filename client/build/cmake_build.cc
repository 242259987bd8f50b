#include "client/build/cmake_build.h"

#include <algorithm>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/cuda_toolkits.h"
#include "base/subprocess.h"
#include "client/build/cmake_artifacts.h"
#include "client/project/resources.h"

namespace jdbg {
namespace {

bool IsOnPath(const std::string& tool) { return FindExecutable(tool, GetEnv("PATH")).has_value(); }

absl::Status RequireTool(const std::string& tool, const std::string& package) {
  if (IsOnPath(tool)) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat(tool, " is not installed\nInstall the package ", package, "."));
}

bool IsCross(const Platform& platform) { return platform.architecture != HostArchitecture(); }

absl::StatusOr<std::vector<std::string>> ConfigureArguments(const Project& project,
                                                            const Platform& platform,
                                                            const Path& folder) {
  RETURN_IF_ERROR(RequireTool("cmake", "cmake"));
  std::vector<std::string> arguments = {
      "cmake", "-S", project.root, "-B", folder, "--no-warn-unused-cli", "-G",
      IsOnPath("ninja") ? "Ninja" : "Unix Makefiles", "-DCMAKE_BUILD_TYPE=Debug",
      // A compressed fatbin changes all over after a small edit.
      "-DCMAKE_CUDA_FLAGS_DEBUG=-g -G -Xfatbin=-compress=false",
      // So that programs find the project's libraries wherever the deploy lands.
      "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"};
  if (platform.sm != 0) {
    arguments.push_back(absl::StrCat("-DCMAKE_CUDA_ARCHITECTURES=", platform.sm, "-real"));
  }
  if (IsCross(platform)) {
    ASSIGN_OR_RETURN(const CrossCpu cpu, FindCrossCpu(platform.architecture));
    ASSIGN_OR_RETURN(const Path toolchain, FindToolchainFile(cpu));
    RETURN_IF_ERROR(RequireTool(cpu.compiler(), cpu.compiler_package()));
    arguments.push_back("-DCMAKE_TOOLCHAIN_FILE=" + toolchain.string());
  }
  return arguments;
}

absl::Status ExplainConfigureFailure(const std::string& log, const std::string& nvcc,
                                     const Platform& platform, const Path& log_file) {
  const auto says = [&](const char* words) { return absl::StrContains(log, words); };
  const bool is_about_cuda = says("CUDA") || says("nvcc");
  std::string problem;
  if (is_about_cuda && nvcc.empty()) {
    problem =
        "the project needs nvcc, which is not installed\nInstall the CUDA toolkit of the "
        "board's version, or set CUDACXX to its nvcc.";
  } else if (says("Unsupported gpu architecture")) {
    problem = absl::StrCat(nvcc, " cannot build for sm_", platform.sm,
                           "\nInstall the CUDA toolkit of the board's version, and set CUDACXX to "
                           "its nvcc.");
  } else if (IsCross(platform) &&
             (says("cuda_runtime.h") || says("-lcudart") || says("-lcudadevrt"))) {
    problem = absl::StrCat(nvcc, " has no CUDA runtime for ", platform.architecture,
                           "\nInstall NVIDIA's cuda-cross-aarch64 package of the board's CUDA "
                           "version (cuda-cross-sbsa for JetPack 7).");
  } else {
    return absl::FailedPreconditionError("CMake cannot configure the project\n" + log);
  }
  return absl::FailedPreconditionError(
      absl::StrCat(problem, " CMake's output is in ", log_file.string()));
}

// CMake keeps its first choice of compilers and flags, so any change needs a fresh start.
absl::Status Configure(const std::vector<std::string>& arguments, const Platform& platform,
                       const Path& folder) {
  Environment environment = CurrentEnvironment();
  const std::string nvcc = ChooseNvcc();
  if (!nvcc.empty()) environment["CUDACXX"] = nvcc;
  std::string settings = absl::StrCat(absl::StrJoin(arguments, "\n"), "\n", nvcc, "\n");
  for (const char* name :
       {"CC", "CXX", "CUDAHOSTCXX", "CFLAGS", "CXXFLAGS", "CUDAFLAGS", "LDFLAGS"}) {
    absl::StrAppend(&settings, name, "=", GetEnv(name), "\n");
  }
  const Path settings_file = folder / "jdbg-settings.txt";
  if (ReadFile(settings_file).value_or("") == settings) return absl::OkStatus();

  for (const Path& stale : {settings_file, folder / "CMakeCache.txt", folder / "CMakeFiles"}) {
    RETURN_IF_ERROR(RemoveTree(stale));
  }
  RETURN_IF_ERROR(RequestArtifactList(folder));
  ASSIGN_OR_RETURN(const CommandResult result,
                   RunAndCapture({.arguments = arguments, .environment = environment}));
  const Path log_file = folder / "jdbg-configure.log";
  RETURN_IF_ERROR(WriteFileAtomically(log_file, result.output + result.errors));
  if (!result.exit.ok()) return ExplainConfigureFailure(result.errors, nvcc, platform, log_file);
  return WriteFileAtomically(settings_file, settings);
}

absl::Status Compile(const Path& folder) {
  Command command{.arguments = {"cmake", "--build", folder},
                  .fds = {kNullFd, STDERR_FILENO, STDERR_FILENO}};
  if (GetEnv("CMAKE_BUILD_PARALLEL_LEVEL").empty()) {
    command.arguments.push_back(
        absl::StrCat("-j", std::max(1U, std::thread::hardware_concurrency())));
  }
  ASSIGN_OR_RETURN(const ExitStatus exit, Run(command));
  if (exit.ok()) return absl::OkStatus();
  return absl::FailedPreconditionError("the build failed\nMend the first error above.");
}

}  // namespace

std::string ChooseNvcc() {
  if (std::string chosen = GetEnv("CUDACXX"); !chosen.empty()) return chosen;
  const std::vector<Path> found = FindCudaTools("nvcc", GetEnv("PATH"));
  return found.empty() ? "" : std::filesystem::absolute(found.front());
}

std::string Platform::Describe() const {
  return sm == 0 ? architecture : absl::StrCat(architecture, ", sm_", sm);
}

absl::StatusOr<v1::BuildReport> BuildProject(const Project& project, const Platform& platform) {
  if (!IsFile(project.root / "CMakeLists.txt")) {
    return absl::NotFoundError(project.root.string() +
                               " has no CMakeLists.txt\nBuild the project yourself, then send the "
                               "result with `jdbg deploy PATH...`.");
  }
  const Path state = project.root / ".jdbg";
  const Path folder = state / "build" / absl::StrReplaceAll(platform.Describe(), {{", ", "-"}});
  ASSIGN_OR_RETURN(const auto arguments, ConfigureArguments(project, platform, folder));
  RETURN_IF_ERROR(MakeFolders(folder));
  if (!IsFile(state / ".gitignore"))
    RETURN_IF_ERROR(WriteFileAtomically(state / ".gitignore", "*\n"));
  RETURN_IF_ERROR(Configure(arguments, platform, folder));
  RETURN_IF_ERROR(Compile(folder));

  v1::BuildReport report;
  report.set_architecture(platform.architecture);
  report.set_sm(platform.sm);
  report.set_folder(folder);
  ASSIGN_OR_RETURN(const std::vector<Path> artifacts, ListArtifacts(folder));
  for (const Path& artifact : artifacts) report.add_artifacts(artifact.lexically_relative(folder));
  return report;
}

}  // namespace jdbg
