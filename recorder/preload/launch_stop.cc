#include "recorder/preload/launch_stop.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "recorder/launch_stop_format.h"
#include "recorder/preload/check_context.h"
#include "recorder/preload/driver_calls.h"
#include "recorder/preload/host_process.h"
#include "recorder/preload/notify.h"
#include "recorder/signature.h"

namespace jdbg::recorder {
namespace {

// By kernel.
constinit std::array<std::atomic<uint32_t>, kMaxKernels> launch_counts{};
constinit std::atomic<uint32_t> last_kernel = 0;

// A request may come at any time, so it is read at each launch. But not with no debugger.
const char* FindRequest() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  static constinit ShortPath path{};
  pthread_once(&once, [] {
    if (!FindAgent()) path = PathBeside(kLaunchStopRequest);
  });
  return path[0] == '\0' ? nullptr : path.data();
}

const char* FindLauncher(const RecordingFile& file, const LaunchEntry& launch) {
  for (uint32_t frame = launch.stack.native; frame != 0; frame = file.frames[frame].caller) {
    const char* const path = std::strchr(&file.text[file.frames[frame].text], ' ');
    if (path != nullptr && std::strstr(path, "/libcuda.") == nullptr &&
        std::strstr(path, "/libcudart") == nullptr)
      return path + 1;
  }
  return "";
}

}  // namespace

void StopIfAsked(const RecordingFile& file, uint64_t number) {
  const char* const path = FindRequest();
  if (path == nullptr) return;
  const LaunchEntry& launch = file.launches[number % kMaxLaunches];
  uint32_t count = ++launch_counts[launch.kernel];
  if (launch.kernel > last_kernel) last_kernel = launch.kernel;
  const int request = open(path, O_RDONLY | O_CLOEXEC);
  if (request < 0) return;
  std::array<char, 512> text{};
  const bool is_asked = read(request, text.data(), text.size() - 1) > 0;
  close(request);
  if (!is_asked) return;

  char* name = nullptr;
  uint64_t wanted = std::strtoul(text.data(), &name, 10);
  const auto symbol_of = [&](uint32_t kernel) { return &file.text[file.kernels[kernel].name]; };
  if (*name++ == '\0') {
    wanted = 1;
  } else {
    if (!HasName(symbol_of(launch.kernel), name)) return;
    // A template has several kernels.
    count = 0;
    for (uint32_t kernel = 1; kernel <= last_kernel; ++kernel)
      count += HasName(symbol_of(kernel), name) ? launch_counts[kernel].load() : 0;
  }
  if ((wanted != 0 && count != wanted) || !IsDebugged()) return;

  // So that the next kernel to start is this one.
  if (open_captures <= 0) driver::wait_for_context();
  const int answer = creat(PathBeside(kLaunchStopAnswer).data(), 0600);
  dprintf(answer, "%u\n%s\n%s", count, symbol_of(launch.kernel), FindLauncher(file, launch));
  close(answer);
  raise(SIGTRAP);
}

}  // namespace jdbg::recorder
