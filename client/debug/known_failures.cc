#include "client/debug/known_failures.h"

#include <array>

namespace jdbg::debug {
namespace {

struct KnownFailure {
  const char* report;
  const char* explanation;
};

constexpr const char* kDisplay =
    "The GPU drives a desktop, so the debugger may not stop it. Start again with --display stop "
    "--watchdog off.";
constexpr std::array<KnownFailure, 7> kKnownFailures = {{
    {"All CUDA devices are used for display", kDisplay},
    {"running on watchdogged GPU is not possible", kDisplay},
    {"CUDBG_ERROR_INITIALIZATION_FAILURE",
     "The driver refused the debugger. On a Jetson the user must be in the groups debug and video; "
     "`jdbg doctor` checks that."},
    {"NvRmMemInitNvmap failed",
     "The program cannot use the GPU. The user must be in the group video; see `jdbg doctor`."},
    {"Could not find CUDA Debugger back-end",
     "libcudadebugger.so.1 is missing, so no kernel breakpoint stops. On a Jetson, install the "
     "package nvidia-l4t-cudadebuggingsupport."},
    {") is already using device",
     "Another cuda-gdb has this GPU, and it allows only one. End that one first."},
    {"The CUDA driver is not compatible",
     "This cuda-gdb does not fit the board's driver. Choose the one of its JetPack with --debugger "
     "PATH."},
}};

}  // namespace

absl::Status FindKnownFailure(absl::string_view output) {
  for (const KnownFailure& failure : kKnownFailures) {
    if (output.find(failure.report) != absl::string_view::npos) {
      return absl::FailedPreconditionError(failure.explanation);
    }
  }
  return absl::OkStatus();
}

}  // namespace jdbg::debug
