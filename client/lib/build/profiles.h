#ifndef JDBG_CLIENT_LIB_BUILD_PROFILES_H_
#define JDBG_CLIENT_LIB_BUILD_PROFILES_H_

// What each build profile means, to CMake and to other builds.

#include <cstdint>
#include <map>
#include <string>

#include "base/environment.h"

namespace jdbg {

// What a project installs is staged under this prefix.
inline constexpr const char* kInstallFolder = "jdbg";

// With a space before it. Empty for an unknown GPU.
std::string GpuFlag(uint32_t sm);

// CMake's cache variables.
std::map<std::string, std::string> CmakeVariables(const std::string& profile, uint32_t sm);

// Sets CFLAGS, CXXFLAGS and NVCCFLAGS for a build command, ahead of those that the user has set.
void AddCompilerFlags(const std::string& profile, uint32_t sm, Environment& environment);

// CMake 4 refuses a project that asks for less than 3.5, as most that use FindCUDA do.
void AllowOldCmakeLists(Environment& environment);

// Of a build command that runs make or CMake.
void AskForJobs(uint32_t jobs, Environment& environment);

void PrependFlags(const std::string& name, const std::string& flags, Environment& environment);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_PROFILES_H_
