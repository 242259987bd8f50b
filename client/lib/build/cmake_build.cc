#include "client/lib/build/cmake_build.h"

#include <algorithm>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/subprocess.h"
#include "client/lib/build/cmake_artifacts.h"
#include "client/lib/build/profiles.h"

namespace jdbg {
namespace {

bool IsOnPath(const std::string& tool) { return FindExecutable(tool, GetEnv("PATH")).has_value(); }

absl::Status ExplainConfigureFailure(const std::string& errors, const Toolchain& toolchain) {
  const bool lacks_package = absl::StrContains(errors, "Could NOT find") ||
                             absl::StrContains(errors, "Could not find a package");
  // check_language(CUDA) tries nvcc too, in a project that may do without.
  const absl::Status failure = absl::FailedPreconditionError(
      absl::StrCat("CMake cannot configure the project\n", errors,
                   lacks_package && !toolchain.compilers.cxx.empty()
                       ? "A library must be the board's: install it there, then run `jdbg sysroot`."
                       : ""));
  const bool is_about_cuda = absl::StrContains(errors, "CUDA") || absl::StrContains(errors, "nvcc");
  return is_about_cuda ? toolchain.Explain(failure) : failure;
}

// CMake keeps its first choice of compilers and flags, so any change needs a fresh start.
absl::Status Configure(const std::vector<std::string>& arguments, const Toolchain& toolchain,
                       const Path& folder, const Job& job) {
  std::string settings = absl::StrJoin(arguments, "\n") + "\n";
  for (const char* name :
       {"CC", "CXX", "CUDAHOSTCXX", "CFLAGS", "CXXFLAGS", "CUDAFLAGS", "LDFLAGS"}) {
    absl::StrAppend(&settings, name, "=", ValueOf(toolchain.for_cmake, name), "\n");
  }
  const Path settings_file = folder / "jdbg-settings.txt";
  if (ReadFile(settings_file).value_or("") == settings) return absl::OkStatus();

  for (const Path& stale : {settings_file, folder / "CMakeCache.txt", folder / "CMakeFiles"}) {
    RETURN_IF_ERROR(RemoveTree(stale));
  }
  RETURN_IF_ERROR(RequestArtifactList(folder));
  ASSIGN_OR_RETURN(const CommandResult result,
                   job.CaptureTool({.arguments = arguments, .environment = toolchain.for_cmake}));
  RETURN_IF_ERROR(ReplaceFile(folder / "jdbg-configure.log", result.output + result.errors));
  if (!result.exit.ok()) return ExplainConfigureFailure(result.errors, toolchain);
  return ReplaceFile(settings_file, settings);
}

absl::Status Compile(const Toolchain& toolchain, const Path& folder, const Job& job) {
  Command command{.arguments = {"cmake", "--build", folder}, .environment = toolchain.for_cmake};
  if (GetEnv("CMAKE_BUILD_PARALLEL_LEVEL").empty()) {
    command.arguments.push_back(
        absl::StrCat("-j", std::max(1U, std::thread::hardware_concurrency())));
  }
  ASSIGN_OR_RETURN(const ExitStatus exit, job.RunTool(command));
  return exit.ok() ? absl::OkStatus() : BuildFailed();
}

}  // namespace

absl::Status BuildFailed() {
  return absl::FailedPreconditionError("the build failed\nFix the first error above.");
}

absl::Status BuildWithCmake(const Path& source, const std::vector<std::string>& options,
                            const Toolchain& toolchain, const Path& folder, const Job& job) {
  if (!IsOnPath("cmake")) {
    return absl::NotFoundError("cmake is not installed\nInstall the package cmake.");
  }
  std::vector<std::string> arguments = {"cmake",
                                        "-S",
                                        source,
                                        "-B",
                                        folder,
                                        "--no-warn-unused-cli",
                                        "-G",
                                        IsOnPath("ninja") ? "Ninja" : "Unix Makefiles",
                                        "-DCMAKE_TOOLCHAIN_FILE=" + toolchain.cmake_file.string(),
                                        absl::StrCat("-DCMAKE_INSTALL_PREFIX=/", kInstallFolder)};
  arguments.insert(arguments.end(), options.begin(), options.end());
  RETURN_IF_ERROR(Configure(arguments, toolchain, folder, job));
  return Compile(toolchain, folder, job);
}

}  // namespace jdbg
