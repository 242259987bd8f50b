#ifndef JDBG_RECORDER_PRELOAD_DRIVER_H_
#define JDBG_RECORDER_PRELOAD_DRIVER_H_

// The little of CUDA's driver API that the recorder needs, so that it builds with no toolkit.

#include <array>
#include <cstdint>

namespace jdbg::recorder {

using Result = uint32_t;
// A function, kernel, stream, graph or address.
using Handle = uintptr_t;

inline constexpr Result kInvalidValue = 1;
inline constexpr Result kNotFound = 500;
inline constexpr Result kNotReady = 600;

// The start of CUlaunchConfig.
struct LaunchConfig {
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t shared_bytes;
  Handle stream;
};

// CUDA_KERNEL_NODE_PARAMS.
struct NodeConfig {
  Handle function;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t shared_bytes;
  void** parameters;
  void** extra;
  // Since CUDA 12, and only if there is no function.
  Handle kernel;
};

// In the driver that the program has loaded. Null if it has none, or that lacks the function.
void* FindInDriver(const char* name);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_DRIVER_H_
