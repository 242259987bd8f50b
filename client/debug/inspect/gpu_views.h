#ifndef JDBG_CLIENT_DEBUG_INSPECT_GPU_VIEWS_H_
#define JDBG_CLIENT_DEBUG_INSPECT_GPU_VIEWS_H_

// Many of a stopped GPU's threads at one look, live or in a dump. The focus stays where it is.

#include <string>
#include <vector>

#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// Threads of one kernel that stand at one line; or at one address, where there is no line.
struct ThreadGroup {
  std::string kernel;
  std::optional<int> kernel_number;
  Frame place;
  uint64_t count = 0;
  GpuThread first;
  // Where the place has no line: that of the first thread's call.
  std::optional<SourceLocation> called_from;
  bool has_focus = false;
};

// The largest first.
absl::StatusOr<std::vector<ThreadGroup>> GroupThreads(mi::Channel& channel);

struct ThreadValue {
  Dim3 thread;
  // Or why this thread has none.
  absl::StatusOr<std::string> value = absl::UnknownError("not read");
  bool is_outlier = false;
};

struct Comparison {
  Dim3 block;
  // In order. Threads that have exited are left out.
  std::vector<ThreadValue> values;
};

// Those around the thread that has the focus.
enum class Neighbours { kWarp, kBlock };

absl::StatusOr<Comparison> CompareThreads(mi::Channel& channel, const std::string& expression,
                                          Neighbours neighbours);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_GPU_VIEWS_H_
