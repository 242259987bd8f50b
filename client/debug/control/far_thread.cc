#include "client/debug/control/far_thread.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/clock.h"
#include "base/text.h"
#include "client/debug/control/core.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/live_gpu.h"
#include "client/debug/inspect/queries.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

constexpr absl::Duration kProgressInterval = absl::Seconds(3);
// A long loop can take more steps than there are warps.
constexpr absl::Duration kTimeToFollow = absl::Seconds(20);

std::string FormatDim3(const Dim3& index) {
  return absl::StrFormat("%d,%d,%d", index.x, index.y, index.z);
}

// The debugger would run its commands, or count it down, only at a hit of its own.
bool IsPlain(const BreakpointState& state) {
  return state.is_enabled && !state.is_compiled && !state.is_beside_probe && !state.has_commands &&
         state.ignores == 0 && state.log_message.empty();
}

}  // namespace

int FarThread::Insert(const std::string& location) {
  const int before = core_.store().newest();
  core_.channel().Capture("break " + location).IgnoreError();
  return core_.store().newest() == before ? 0 : core_.store().newest();
}

void FarThread::Begin() {
  if (wanted_ || !core_.subject().can_stop_in_kernels || core_.run().is_running()) return;
  for (const BreakpointState& state : core_.store().All()) {
    choice_ = IsPlain(state) ? ThreadChoice::Of(state.condition) : std::nullopt;
    if (!choice_ || !choice_->is_far()) continue;
    at_line_ = Insert(state.location);
    if (at_line_ == 0) return;
    wanted_ = state;
    next_progress_ = MonotonicNow() + kProgressInterval;
    core_.run().ExpectOwnStops(this, true);
    const std::optional<GpuThread> arrived = std::exchange(arrived_, std::nullopt);
    return Enter(arrived && core_.run().pid() != 0 ? PhaseAfterArrival(*arrived) : Phase::kAtLine);
  }
}

FarThread::Phase FarThread::PhaseAfterArrival(const GpuThread& thread) {
  const bool is_there = core_.channel().Call(FocusRequest(thread)).ok();
  if (!SetEntryBreakpoint()) return Phase::kAtLine;
  if (!wants_one_thread_) return Phase::kDebuggersWay;
  return is_there ? Follow() : Phase::kAtEntry;
}

FarThread::Phase FarThread::Follow() {
  if (phase_ != Phase::kFollowing) end_of_following_ = MonotonicNow() + kTimeToFollow;
  return MonotonicNow() < end_of_following_ ? Phase::kFollowing : Phase::kDebuggersWay;
}

bool FarThread::Resume(Motion motion) {
  if (motion != Motion::kContinue || phase_ != Phase::kFollowing) return false;
  const MessageLoop::Shield shield(core_.loop());
  core_.run().SetIntent(motion);
  return core_.channel().Call(RequestFor(Motion::kStepOver)).ok();
}

void FarThread::Enter(Phase phase) {
  if (std::exchange(phase_, phase) == Phase::kFollowing && phase == Phase::kFollowing) return;
  if (phase == Phase::kDebuggersWay) core_.slow_conditions().Add(wanted_->number);
  const bool is_at_line = phase == Phase::kAtLine || phase == Phase::kFollowing;
  std::vector<std::string> requests;
  for (const auto& [number, is_on] : {std::pair{wanted_->number, phase == Phase::kDebuggersWay},
                                      {at_line_, is_at_line},
                                      {at_entry_, !is_at_line}}) {
    if (number != 0)
      requests.push_back(mi::ConsoleRequest(absl::StrCat(is_on ? "enable " : "disable ", number)));
  }
  core_.channel().CallAll(requests);
  // The next kernel may have the line too.
  core_.launch_stops().Watch(phase == Phase::kAtEntry);
}

bool FarThread::SetEntryBreakpoint() {
  constexpr int kMaxFrames = 64;
  static const LazyRE2 kOffset = {R"((?: \+ (\d+))? in section \.text)", RE2::Latin1};
  const std::vector<Frame> frames =
      Backtrace(core_.channel(), kMaxFrames).value_or(std::vector<Frame>());
  uint64_t address = 0;
  std::string digits;
  if (frames.empty() || !absl::SimpleHexAtoi(frames.back().address, &address) ||
      !RE2::PartialMatch(core_.channel().Capture("info symbol " + Hex(address)).value_or(""),
                         *kOffset, &digits))
    return false;
  uint64_t offset = 0;
  const std::string entry = Hex(address - (absl::SimpleAtoi(digits, &offset) ? offset : 0));
  // In optimised code, the line may begin there.
  if (entry == Hex(address) && frames.size() == 1) return false;
  if (entry == entry_) return true;
  if (at_entry_ != 0) core_.channel().Capture(absl::StrCat("delete ", at_entry_)).IgnoreError();
  at_entry_ = Insert("*" + entry);
  entry_ = at_entry_ == 0 ? "" : entry;
  return at_entry_ != 0;
}

FarThread::Whereabouts FarThread::Look(const Stop& stop, GpuThread& thread) {
  mi::Channel& channel = core_.channel();
  const mi::Value kernels = channel.Call("-cuda-info-kernels").value_or(mi::Value());
  const std::vector<mi::Value>& rows = kernels["InfoCudaKernelsTable"]["body"].items;
  if (rows.size() != 1) return Whereabouts::kUnknown;
  const Dim3 size = DecodeDim3(rows[0]["blockDim"]).value_or(Dim3());
  const std::optional<Dim3> block =
      choice_->Block(DecodeDim3(rows[0]["gridDim"]).value_or(Dim3()), size);
  if (!block) return Whereabouts::kUnknown;
  const absl::StatusOr<mi::Value> threads =
      channel.Call("-cuda-info-threads block " + FormatDim3(*block));
  if (!threads.ok() || threads->items.empty()) return Whereabouts::kUnknown;
  if (threads->items.front()["body"].items.empty()) return Whereabouts::kAbsent;
  wants_one_thread_ = choice_->IsOneThread(size);
  thread = {*block, choice_->Thread(size)};
  if (choice_->is_whole_block() && stop.breakpoint == at_line_ && stop.gpu_thread->block == *block)
    thread = *stop.gpu_thread;
  const std::vector<mi::Channel::Reply> replies =
      channel.CallAll({FocusRequest(thread), "-stack-info-frame",
                       mi::EvaluationRequest("(" + wanted_->condition + ") ? 1 : 0")});
  // It has ended.
  if (!replies[0].status.ok())
    return wants_one_thread_ ? Whereabouts::kAbsent : Whereabouts::kUnknown;
  if (replies[1].results["frame"]["addr"].text == line_address_ &&
      replies[2].results["value"].text == "1")
    return Whereabouts::kAtLine;
  // To step one of several wanted threads could take the others past the line unseen.
  return wants_one_thread_ || choice_->is_whole_block() ? Whereabouts::kOnItsWay
                                                        : Whereabouts::kUnknown;
}

void FarThread::ShowProgress(const Stop& stop) {
  if (MonotonicNow() < next_progress_) return;
  next_progress_ = MonotonicNow() + kProgressInterval;
  core_.output().Warn(absl::StrCat("Looking for the thread of breakpoint ", wanted_->number,
                                   ". The GPU is at block (", FormatDim3(stop.gpu_thread->block),
                                   ").\n"));
}

void FarThread::Report(const GpuThread& thread, Stop& stop) {
  const BreakpointState wanted = *wanted_;
  core_.output().Drop();
  End();
  arrived_ = thread;
  stop.reason = Stop::Reason::kBreakpoint;
  stop.breakpoint = wanted.number;
  stop.gpu_thread = thread;
  if (const auto state = core_.store().states().find(wanted.number);
      state != core_.store().states().end())
    state->second.has_found_thread = true;
  if (wanted.is_temporary)
    core_.channel().Capture(absl::StrCat("delete ", wanted.number)).IgnoreError();
  core_.channel().Call(FocusRequest(thread)).IgnoreError();
  if (!core_.output().shows_stops()) return;
  core_.output().Show(absl::StrCat("Breakpoint ", wanted.number, ":\n"));
  core_.channel().Type({"frame"}).IgnoreError();
}

bool FarThread::Handle(Stop& stop) {
  if (!wanted_) return false;
  const bool is_our_step = phase_ == Phase::kFollowing && stop.reason == Stop::Reason::kStep;
  const bool is_ours =
      is_our_step ||
      (stop.breakpoint != 0 && (stop.breakpoint == at_line_ || stop.breakpoint == at_entry_));
  if (!is_ours && (!LaunchStops::IsAtLaunch(stop) || core_.launch_stops().is_wanted()))
    return false;
  // The CPU's code has the line too. Or the step has ended the kernel.
  if (!stop.gpu_thread) {
    if (is_our_step) Enter(Phase::kAtLine);
    return true;
  }
  ShowProgress(stop);
  if (stop.breakpoint != at_line_ && !is_our_step) {
    Enter(Phase::kAtLine);
    return true;
  }
  if (!is_our_step && stop.frame) line_address_ = stop.frame->address;
  const bool has_entry = phase_ == Phase::kFollowing ? at_entry_ != 0 : SetEntryBreakpoint();
  GpuThread thread;
  const Whereabouts whereabouts = Look(stop, thread);
  if (whereabouts == Whereabouts::kAtLine) {
    Report(thread, stop);
    return false;
  }
  if (whereabouts == Whereabouts::kOnItsWay) {
    Enter(Follow());
  } else {
    Enter(has_entry && whereabouts == Whereabouts::kAbsent ? Phase::kAtEntry
                                                           : Phase::kDebuggersWay);
  }
  return true;
}

void FarThread::End() {
  if (!wanted_) return;
  std::vector<std::string> requests;
  // The user may have deleted it meanwhile.
  if (core_.store().Find(wanted_->number))
    requests.push_back(mi::ConsoleRequest(absl::StrCat("enable ", wanted_->number)));
  for (const int own : {std::exchange(at_line_, 0), std::exchange(at_entry_, 0)}) {
    if (own != 0) requests.push_back(mi::ConsoleRequest(absl::StrCat("delete ", own)));
  }
  core_.channel().CallAll(requests);
  wanted_.reset();
  entry_.clear();
  phase_ = Phase::kAtLine;
  core_.launch_stops().Watch(false);
  core_.run().ExpectOwnStops(this, false);
}

}  // namespace jdbg::debug
