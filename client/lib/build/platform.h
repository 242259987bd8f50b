#ifndef JDBG_CLIENT_LIB_BUILD_PLATFORM_H_
#define JDBG_CLIENT_LIB_BUILD_PLATFORM_H_

#include <cstdint>
#include <string>

#include "client/lib/project/resources.h"
#include "client/lib/target/agent_client.h"

namespace jdbg {

// What a build is for. What is unknown is empty or zero.
struct Platform {
  static absl::StatusOr<Platform> Of(AgentClient& agent);

  // "aarch64, sm_87".
  std::string Describe() const;

  std::string target;
  // As `uname -m` prints it.
  std::string architecture;
  Cpu cpu;
  uint32_t sm = 0;
  // Its driver came with its CUDA toolkit, and runs no later one's programs.
  bool is_jetson = false;
  // "12.6"
  std::string cuda;
  // "2.35"
  std::string glibc;
  // The host's mirror of it.
  Path sysroot;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_PLATFORM_H_
