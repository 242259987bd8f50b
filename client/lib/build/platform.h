#ifndef JDBG_CLIENT_LIB_BUILD_PLATFORM_H_
#define JDBG_CLIENT_LIB_BUILD_PLATFORM_H_

#include <cstdint>
#include <string>

#include <optional>
#include "client/lib/project/resources.h"
#include "client/lib/target/agent_client.h"

namespace jdbg {

// What a build is for. What is unknown is empty or zero.
struct Platform {
  static absl::StatusOr<Platform> Of(AgentClient& agent);
  // Also keeps it, for Remembered.
  static absl::StatusOr<Platform> OfAndRemember(AgentClient& agent, const Path& jdbg_home);
  static std::optional<Platform> Remembered(const std::string& target, const Path& jdbg_home);
  static void Forget(const Path& jdbg_home, const std::string& target);

  // "aarch64, sm_87".
  std::string Describe() const;

  std::string target;
  // As `uname -m` prints it.
  std::string architecture;
  Cpu cpu;
  uint32_t sm = 0;
  // Its driver came with its CUDA toolkit, and runs no later one's programs.
  bool is_jetson = false;
  bool is_local = false;
  // What it could build with: g++, and nvcc.
  bool has_compiler = false;
  bool has_toolkit = false;
  // "12.6": that of its toolkit, else that of its driver.
  std::string cuda;
  // "2.35"
  std::string glibc;
  // The host's mirror of it.
  Path sysroot;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_PLATFORM_H_
