#include "client/lib/build/profiles.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace jdbg {
namespace {

struct Flags {
  std::string build_type;
  std::string host;
  // On top of the host's.
  std::string device;
};

Flags FlagsOf(const std::string& profile) {
  // A compressed fatbin changes all over after a small edit, and so defeats any patch.
  const std::string uncompressed = " -Xfatbin=-compress=false";
  if (profile == "debug") return {"Debug", "-g", " -G" + uncompressed};
  if (profile == "lineinfo")
    return {"RelWithDebInfo", "-O2 -g -DNDEBUG", " -lineinfo" + uncompressed};
  return {"Release", "-O3 -DNDEBUG", ""};
}

}  // namespace

std::string GpuFlag(uint32_t sm) {
  return sm == 0 ? "" : absl::StrCat(" -gencode=arch=compute_", sm, ",code=sm_", sm);
}

std::map<std::string, std::string> CmakeVariables(const std::string& profile, uint32_t sm) {
  const Flags flags = FlagsOf(profile);
  const std::string suffix = absl::AsciiStrToUpper(flags.build_type);
  std::map<std::string, std::string> variables = {
      {"CMAKE_BUILD_TYPE", flags.build_type},
      {"CMAKE_CUDA_FLAGS_" + suffix, flags.host + flags.device},
      // For projects that still use FindCUDA.
      {"CUDA_NVCC_FLAGS_" + suffix,
       absl::StrReplaceAll(flags.host + flags.device + GpuFlag(sm), {{" ", ";"}})},
      // So that programs find the project's libraries wherever the deploy lands.
      {"CMAKE_BUILD_RPATH_USE_ORIGIN", "ON"},
      {"CMAKE_INSTALL_RPATH", "$ORIGIN;$ORIGIN/../lib;$ORIGIN/..;$ORIGIN/../.."},
      {"CMAKE_INSTALL_LIBDIR", "lib"},
      // Else the build would run the board's programs, to list their tests.
      {"CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE", "PRE_TEST"},
      {"CMAKE_CATCH_DISCOVER_TESTS_DISCOVERY_MODE", "PRE_TEST"},
      {"CMAKE_EXPORT_COMPILE_COMMANDS", "ON"}};
  if (sm != 0) variables["CMAKE_CUDA_ARCHITECTURES"] = absl::StrCat(sm, "-real");
  return variables;
}

void AddCompilerFlags(const std::string& profile, uint32_t sm, Environment& environment) {
  const Flags flags = FlagsOf(profile);
  PrependFlags("CFLAGS", flags.host, environment);
  PrependFlags("CXXFLAGS", flags.host, environment);
  PrependFlags("NVCCFLAGS", flags.host + flags.device + GpuFlag(sm), environment);
  environment["JDBG_PROFILE"] = profile;
  environment["JDBG_SM"] = sm == 0 ? "" : std::to_string(sm);
}

void AllowOldCmakeLists(Environment& environment) {
  environment.emplace("CMAKE_POLICY_VERSION_MINIMUM", "3.5");
}

void AskForJobs(uint32_t jobs, Environment& environment) {
  environment["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(jobs);
  absl::StrAppend(&environment["MAKEFLAGS"], " -j", jobs);
}

void PrependFlags(const std::string& name, const std::string& flags, Environment& environment) {
  std::string& value = environment[name];
  value = std::string(absl::StripAsciiWhitespace(absl::StrCat(flags, " ", value)));
}

}  // namespace jdbg
