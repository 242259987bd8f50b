#include "client/lib/build/cmake_build.h"

#include <algorithm>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/digest.h"
#include "base/subprocess.h"
#include "client/lib/build/cmake_artifacts.h"
#include "client/lib/build/cmake_freshness.h"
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
absl::Status Configure(const std::vector<std::string>& arguments, const BuildRequest& request,
                       const Toolchain& toolchain, const Path& folder) {
  std::string settings =
      absl::StrJoin(arguments, "\n") + "\n" + DigestOfPresets(request.project.root);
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
                   request.job().CaptureTool({.arguments = toolchain.Wrap(arguments),
                                              .environment = toolchain.for_cmake}));
  RETURN_IF_ERROR(ReplaceFile(folder / "jdbg-configure.log", result.output + result.errors));
  if (!result.exit.ok()) return ExplainConfigureFailure(result.errors, toolchain);
  return ReplaceFile(settings_file, settings);
}

absl::Status Compile(const BuildRequest& request, const Toolchain& toolchain, const Path& folder) {
  const BuildSettings& settings = request.project.build;
  std::vector<std::string> words = {"cmake", "--build", folder};
  if (settings.jobs != 0 || GetEnv("CMAKE_BUILD_PARALLEL_LEVEL").empty()) {
    words.push_back(absl::StrCat("-j", settings.jobs != 0
                                           ? settings.jobs
                                           : std::max(1U, std::thread::hardware_concurrency())));
  }
  words.emplace_back("--");
  // The tests' build reads the compilers' lists of inputs.
  if (IsFile(folder / "build.ninja")) words.insert(words.end(), {"-d", "keepdepfile"});
  words.insert(words.end(), settings.only.begin(), settings.only.end());
  const absl::StatusOr<ExitStatus> exit = request.job().RunTool(
      {.arguments = toolchain.Wrap(words), .environment = toolchain.for_cmake});
  RETURN_IF_ERROR(RecordResults(request, folder));
  RETURN_IF_ERROR(exit.status());
  return exit->ok() ? absl::OkStatus() : toolchain.Explain(BuildFailed());
}

}  // namespace

absl::Status BuildFailed() {
  return absl::FailedPreconditionError(
      "the build failed\nFix the first error in the build's output.");
}

std::vector<std::string> CmakeOptionsOf(const BuildSettings& settings) {
  std::vector<std::string> options = settings.cmake_options;
  if (!settings.preset.empty()) options.push_back("--preset=" + settings.preset);
  for (const std::string& define : settings.defines) options.push_back("-D" + define);
  return options;
}

std::string DigestOfPresets(const Path& source) {
  return absl::BytesToHexString(DigestOf(ReadFile(source / "CMakePresets.json").value_or("") +
                                         ReadFile(source / "CMakeUserPresets.json").value_or("")));
}

absl::Status BuildWithCmake(const Path& source, const BuildRequest& request,
                            const Toolchain& toolchain, const Path& folder,
                            const std::string& data_stamp) {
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
  const std::vector<std::string> options = CmakeOptionsOf(request.project.build);
  arguments.insert(arguments.end(), options.begin(), options.end());
  const std::string given = absl::StrJoin(options, " ");
  // CMake would also use it in a native build, for the programs that generate code.
  const bool is_cross =
      !request.platform.cpu.is_host() || absl::StrContains(given, "CMAKE_SYSTEM_NAME");
  if (request.for_tests || (is_cross && !absl::StrContains(given, "CMAKE_CROSSCOMPILING_EMULATOR")))
    arguments.push_back("-DCMAKE_CROSSCOMPILING_EMULATOR=" + request.emulator.string());
  absl::Status status = Configure(arguments, request, toolchain, folder);
  const Path failed = request.emulator.string() + ".failed";
  if (status.ok() && !IsFile(failed)) status = RemoveStaleResults(request, folder, data_stamp);
  if (status.ok() && !IsFile(failed)) status = Compile(request, toolchain, folder);
  if (!IsFile(failed)) return status;
  // CMake has taken that failure for the program's own answer.
  RETURN_IF_ERROR(RemoveTree(folder / "jdbg-settings.txt"));
  return absl::FailedPreconditionError(
      absl::StrCat("the build must run a program on '", request.platform.target,
                   "', and cannot: ", ReadFile(failed).value_or("")));
}

}  // namespace jdbg
