#ifndef JDBG_RECORDER_PRELOAD_DRIVER_H_
#define JDBG_RECORDER_PRELOAD_DRIVER_H_

// The little of CUDA's driver API that the recorder needs, so that it builds with no toolkit.

#include <array>
#include <cstddef>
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

// CUmemorytype. For an array, a copy has no address.
enum class CopyMemory : uint32_t { kHost = 1, kDevice, kArray, kUnified };

// CUDA_MEMCPY2D. Each `x`, `width` and `pitch` is in bytes.
struct Copy2D {
  struct Side {
    size_t x, y;
    CopyMemory memory;
    Handle host, device, array;
    size_t pitch;
  };
  Side from, to;
  size_t width, height;
};

// CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
struct Copy3D {
  struct Side {
    size_t x, y, z, level;
    CopyMemory memory;
    Handle host, device, array, reserved;
    size_t pitch, rows_of_slice;
  };
  Side from, to;
  size_t width, height, depth;
};

// CUDA_MEMCPY3D_BATCH_OP. Its sizes are in elements of its array, or in bytes if it has none.
struct BatchedCopy3D {
  struct Side {
    enum : uint32_t { kPointer = 1, kArray } kind;
    Handle memory;
    // Zero stands for the copy's own width and height.
    size_t row_length, rows_of_slice;
    std::array<int, 2> location;
  };
  Side from, to;
  size_t width, height, depth;
  uint32_t order, flags;
};

// The start of CUDA_MEMSET_NODE_PARAMS. The width is in elements.
struct Set2D {
  Handle to;
  size_t pitch;
  uint32_t value, element_bytes;
  size_t width, height;
};

// The start of CUgraphNodeParams.
struct AnyNode {
  struct Copy {
    int flags, reserved;
    Handle context;
    Copy3D rows;
  };
  enum : uint32_t { kCopy = 1, kSet } kind;
  std::array<int, 3> reserved;
  union {
    Copy copy;
    Set2D set;
  };
};

// In the driver that the program has loaded. Null if it has none, or that lacks the function.
void* FindInDriver(const char* name);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_DRIVER_H_
