#include "client/debug/control/slow_conditions.h"

#include <algorithm>
#include <utility>
#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "client/debug/control/core.h"

namespace jdbg::debug {

bool SlowConditions::MayBeInKernel(const BreakpointState& state) {
  const std::optional<SourceLocation> asked = state.Asked();
  if (asked && core_.sources().Find(state.place.value_or(*asked).file))
    return core_.compiled().FindProbe(state).has_value();
  return state.is_in_cuda_file();
}

std::string SlowConditions::Advice() const {
  if (!core_.backend().can_build_variant())
    return "In a program that `jdbg deploy` has built, a condition runs on the GPU at full speed.";
  return "`run` starts again, and compiles a new condition into the GPU's code.";
}

void SlowConditions::Begin() {
  if (!core_.subject().can_stop_in_kernels || core_.run().is_running()) return;
  numbers_.clear();
  ticker_.reset();
  for (const BreakpointState& state : core_.store().All()) {
    if (state.is_enabled && (state.has_condition || !state.log_message.empty()) &&
        !state.is_compiled && MayBeInKernel(state))
      Add(state.number);
  }
}

void SlowConditions::Add(int number) {
  if (std::ranges::count(numbers_, number) == 0) numbers_.push_back(number);
  if (ticker_) return;
  start_ = MonotonicNow();
  next_message_ = absl::Seconds(3);
  pause_began_.reset();
  ticker_.emplace(core_.loop(), [this] { OnTick(); });
}

void SlowConditions::NoteSlowPause(absl::Duration time) {
  if (!pause_began_) pause_began_ = time;
  if (time - *pause_began_ < absl::Seconds(1)) return;
  pause_began_ = absl::InfiniteDuration();
  core_.output().Warn(
      "cuda-gdb cannot pause until it has tested the threads that are at the breakpoint now. "
      "Ctrl-\\ ends the session at once.\n");
}

void SlowConditions::OnTick() {
  const absl::Duration time = MonotonicNow() - start_;
  if (!ticker_ || !core_.run().is_running()) return;
  if (core_.run().state() == RunControl::State::kPausing) return NoteSlowPause(time);
  pause_began_.reset();
  if (time < next_message_) return;
  next_message_ *= 3;
  const bool advises = advised_.insert(numbers_.front()).second;
  core_.output().Warn(absl::StrCat("Running for ", absl::ToInt64Seconds(time),
                                   " s. cuda-gdb tests breakpoint ", numbers_.front(),
                                   " one warp at a time, which can take minutes.",
                                   advises ? " " + Advice() : "", "\n"));
}

std::optional<std::string> SlowConditions::DoubtException(const v1::Fault& fault) const {
  for (const int number : numbers_) {
    const std::optional<SourceLocation> place =
        core_.store().Find(number).value_or(BreakpointState()).place;
    const auto is_there = [&](const v1::Frame& frame) {
      return place && std::cmp_equal(frame.location().line(), place->line) &&
             Path(frame.location().file()).filename() == Path(place->file).filename();
    };
    if (fault.kind() == v1::Fault::ASSERT || std::ranges::none_of(fault.frames(), is_there))
      continue;
    return absl::StrCat("cuda-gdb may have caused this exception itself: it is at breakpoint ",
                        number,
                        ", over which it has been stepping warps. `jdbg run` shows whether the "
                        "program faults alone. ",
                        Advice(), "\n");
  }
  return std::nullopt;
}

}  // namespace jdbg::debug
