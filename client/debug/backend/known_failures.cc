#include "client/debug/backend/known_failures.h"

#include <re2/re2.h>

#include <array>

#include "absl/strings/match.h"

namespace jdbg::debug {
namespace {

struct KnownFailure {
  const char* report;
  const char* explanation;
};

constexpr const char* kDisplay =
    "The GPU drives a desktop, so the debugger may not stop it. Start again with --display stop "
    "--watchdog off.";
constexpr std::array<KnownFailure, 8> kKnownFailures = {{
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
    {"Please use the same version",
     "cuda-gdb and cuda-gdbserver are from different builds. Use --debugger-on board."},
}};

}  // namespace

std::string AdviceOn(absl::string_view output) {
  static const LazyRE2 kOutOfResources = {
      R"(API error detected: \w+ returned .*(?:CUresult=701|0x2bd))"};
  if (RE2::PartialMatch({output.data(), output.size()}, *kOutOfResources)) {
    return "The kernel did not run: a block of it needs more registers than the GPU has. -G takes "
           "more of them, so build with -lineinfo (`jdbg deploy --profile lineinfo`), or launch "
           "smaller blocks.";
  }
  if (absl::StrContains(output, R"(Undefined set cuda command: "memcheck)")) {
    return "cuda-gdb checks memory only up to CUDA 11. Run the program under compute-sanitizer.";
  }
  if (absl::StrContains(output, "Created autostep")) {
    return "Each warp is stepped through those lines in turn, so a large grid takes minutes. "
           "Ctrl-C pauses it.";
  }
  return "";
}

absl::Status FindKnownFailure(absl::string_view output) {
  for (const KnownFailure& failure : kKnownFailures) {
    if (output.find(failure.report) != absl::string_view::npos) {
      return absl::FailedPreconditionError(failure.explanation);
    }
  }
  return absl::OkStatus();
}

}  // namespace jdbg::debug
