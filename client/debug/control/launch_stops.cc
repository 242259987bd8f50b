#include "client/debug/control/launch_stops.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/control/core.h"
#include "client/lib/symbols/names.h"
#include "re2/re2.h"
#include "recorder/launch_stop_format.h"
#include "recorder/reader.h"

namespace jdbg::debug {
namespace {

// Those that are compiled into the user's own program.
bool HasLibraryName(const std::string& kernel) {
  static const LazyRE2 kLibraries = {R"(^(?:void )?(?:(?:thrust|cub|cuda|at|c10)::|cupy_))"};
  return RE2::PartialMatch(kernel, *kLibraries);
}

// These launch the kernels that users write in Python.
bool RunsUsersKernels(const std::string& module) {
  static const LazyRE2 kLaunchers = {"triton|cupy|numba|pycuda|libffi", RE2::Latin1};
  return RE2::PartialMatch(module, *kLaunchers);
}

}  // namespace

absl::Status LaunchStops::Apply() {
  const std::string request = seeks_users_kernel_ ? "0" : request_;
  core_.run().ExpectOwnStops(this, !request.empty() || skips_libraries_ || is_watched_);
  if (request != written_) {
    RETURN_IF_ERROR(core_.backend().WriteOnBoard(
        core_.backend().recorder_folder() / recorder::kLaunchStopRequest, request));
    written_ = request;
  }
  const bool stops = (catches_each_ && !seeks_users_kernel_) || is_next_wanted_ || is_watched_;
  if (stops == debugger_stops_) return absl::OkStatus();
  RETURN_IF_ERROR(
      core_.channel()
          .Capture(stops ? "set cuda break_on_launch application" : "set cuda break_on_launch none")
          .status());
  debugger_stops_ = stops;
  return absl::OkStatus();
}

absl::Status LaunchStops::CatchEach(bool catches) {
  RETURN_IF_ERROR(core_.RequireCuda());
  catches_each_ = catches;
  // The user may have typed cuda-gdb's own setting.
  debugger_stops_ = !catches;
  return Apply();
}

absl::Status LaunchStops::Catch(const std::string& kernel, uint32_t count) {
  if (!kernel.empty() && core_.backend().recorder_folder().empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "That needs the recorder, which this program lacks. Use `break ", kernel, "`."));
  }
  request_ = kernel.empty() ? "" : absl::StrCat(count, " ", kernel);
  return Apply();
}

void LaunchStops::Watch(bool watches) {
  is_watched_ = watches;
  Apply().IgnoreError();
}

bool LaunchStops::IsLibraryKernel(const Stop& stop) {
  if (!stop.frame || core_.backend().recorder_folder().empty()) return false;
  if (HasLibraryName(stop.frame->function)) return true;
  v1::Explanation explanation;
  if (stop.frame->source ||
      !core_.backend().AddLaunch(core_.run().pid(), faults::SourceFinder(core_.sources().map()),
                                 explanation))
    return false;
  // The CPU may be ahead, and the oldest is the one that starts.
  const auto& launches = explanation.launches_in_flight();
  return !launches.empty() && !launches[0].library().empty() &&
         !RunsUsersKernels(launches[0].library());
}

bool LaunchStops::HandleAnswer() {
  const Path file = core_.backend().recorder_folder() / recorder::kLaunchStopAnswer;
  const std::vector<std::string> lines =
      absl::StrSplit(Printable(core_.backend().ReadOnBoard(file, 0).value_or("")), '\n');
  if (lines.size() != 3) return false;
  core_.backend().WriteOnBoard(file, "").IgnoreError();
  const std::string kernel = Demangle(lines[1]);
  if (seeks_users_kernel_) {
    if (HasLibraryName(kernel) ||
        (recorder::IsKnownLibrary(lines[2]) && !RunsUsersKernels(lines[2])))
      return true;
  } else {
    announcement_ = absl::StrCat("Launch ", lines[0], " of ", Shorten(kernel), ".\n");
  }
  is_next_wanted_ = core_.subject().can_stop_in_kernels;
  return Apply().ok() && is_next_wanted_;
}

bool LaunchStops::Handle(const Stop& stop) {
  if (stop.reason == Stop::Reason::kSignal && stop.signal == "SIGTRAP" && !stop.gpu_thread)
    return !written_.empty() && HandleAnswer();
  if (!IsAtLaunch(stop) || !skips_libraries_ || is_next_wanted_ || !IsLibraryKernel(stop))
    return false;
  seeks_users_kernel_ = true;
  return Apply().ok();
}

bool LaunchStops::BeforeReport(const Stop& stop) {
  const bool is_in_call = !announcement_.empty() && !is_next_wanted_;
  if (is_in_call || IsAtLaunch(stop)) core_.output().Show(announcement_);
  if (seeks_users_kernel_ && stop.reason == Stop::Reason::kExited)
    core_.output().Warn("Only libraries' kernels ran. `catch launch` stops in those.\n");
  // A breakpoint may come between the CPU's stop and the kernel's.
  if (is_in_call || IsAtLaunch(stop) || stop.reason == Stop::Reason::kExited) {
    is_next_wanted_ = false;
    announcement_.clear();
  }
  skips_libraries_ = seeks_users_kernel_ = is_watched_ = false;
  Apply().IgnoreError();
  return is_in_call;
}

}  // namespace jdbg::debug
