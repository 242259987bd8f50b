#include "agent/faults/cpu_evidence.h"

#include <sys/syscall.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/faults/core_file.h"
#include "agent/faults/crash_cause.h"
#include "agent/faults/memory_map.h"
#include "agent/faults/recorder_install.h"
#include "base/bytes.h"
#include "base/process_status.h"
#include "base/text.h"
#include "proto/fields.h"
#include "recorder/reader.h"

namespace jdbg::agent {
namespace {

using Kind = recorder::Notice::Kind;

bool HasFunction(const std::vector<v1::Frame>& frames, const char* name) {
  return std::ranges::count(frames, name, &v1::Frame::function) != 0;
}

Path ReadProcessLink(const std::string& pid, const char* name) {
  std::error_code gone;
  return std::filesystem::read_symlink(Path("/proc") / pid / name, gone);
}

// GoogleTest's EXPECT_DEATH starts the test's program again. The errors of both go to a file
// meanwhile.
bool HasCapturedErrors(pid_t pid) {
  return absl::StrContains(ReadProcessLink(std::to_string(pid), "fd/2").string(),
                           "captured_stream");
}

bool IsDeathTest(pid_t pid) {
  const std::string own = std::to_string(pid);
  return HasCapturedErrors(pid) &&
         ReadProcessLink(own, "exe") == ReadProcessLink(ReadProcessStatus(pid)["PPid"], "exe");
}

bool CanAskForPythonFrames(pid_t pid) {
  const std::vector<Mapping> memory = ReadMemoryMap(pid);
  const auto is_python = [](const Path& file) {
    return absl::StrContains(file.filename().string(), "python");
  };
  return std::ranges::any_of(memory, is_python, &Mapping::name) &&
         std::ranges::any_of(memory, IsRecorder, &Mapping::name) &&
         IsInSignalMask(ReadProcessStatus(pid)["SigCgt"], recorder::kAskSignal);
}

bool AskForPythonFrames(pid_t pid, pid_t thread) {
  siginfo_t question{.si_signo = recorder::kAskSignal, .si_code = SI_QUEUE};
  question.si_int = recorder::kAskValue;
  return !IsInSignalMask(ReadProcessStatus(thread)["SigBlk"], recorder::kAskSignal) &&
         syscall(SYS_rt_tgsigqueueinfo, pid, thread, recorder::kAskSignal, &question) == 0;
}

std::vector<v1::Frame> WithoutRecorder(std::vector<v1::Frame> frames) {
  std::erase_if(frames, [](const v1::Frame& frame) { return IsRecorder(frame.module()); });
  return frames;
}

}  // namespace

std::optional<CpuEvidence::Fault> CpuEvidence::FindHandledFault(
    const Unwinder& unwinder, const ThreadState& state, const std::vector<v1::Frame>& frames) {
  using Mark = recorder::HandlerMark;
  constexpr size_t kStackSearched = 1 << 20;
  // On 32-bit ARM the backtrace ends early. There a signal that is still blocked has to do.
  constexpr bool kHasWholeBacktrace = sizeof(void*) == 8;
  const bool is_under_handler = HasFunction(frames, recorder::kHandlerFunction);
  if (kHasWholeBacktrace && !is_under_handler) return std::nullopt;
  const uintptr_t start = state.stack_pointer() / sizeof(void*) * sizeof(void*);
  const std::string stack = unwinder.Read(start, kStackSearched);
  for (size_t at = 0; at + sizeof(Mark) <= stack.size(); at += sizeof(void*)) {
    const auto mark = Load<Mark>(stack, at);
    if (mark.check != ((start + at) ^ Mark::kMagic)) continue;
    const auto read = [&]<typename Value>(const Value* address) {
      return Load<Value>(unwinder.Read(reinterpret_cast<uintptr_t>(address), sizeof(Value)));
    };
    const Fault fault{read(mark.signal), ThreadState::FromContext(state.thread, read(mark.context)),
                      /*was_handled=*/true};
    if (recorder::IsCrashSignal(fault.signal.si_signo) &&
        (is_under_handler ||
         IsInSignalMask(ReadProcessStatus(state.thread)["SigBlk"], fault.signal.si_signo)))
      return fault;
  }
  return std::nullopt;
}

void CpuEvidence::OnNotice(const ReceivedNotice& notice) {
  if (notice.kind == Kind::kAnswer) {
    --unanswered_;
    if (const auto found = hung_.find(notice.state.thread); found != hung_.end())
      found->second.frames =
          recorder::MergePythonFrames(found->second.frames, notice.python_frames);
    return;
  }
  if (notice.kind == Kind::kChildKilled) {
    if (!has_crash() && !HasCapturedErrors(notice.pid) &&
        recorder::IsCrashSignal(notice.signal.si_signo))
      AddUnseenCrash(notice.signal.si_signo, notice.signal.si_pid, "");
    return;
  }
  if (has_crash() || (notice.pid != program_ && IsDeathTest(notice.pid))) return;
  Unwinder unwinder(notice.state.thread);
  const std::vector<v1::Frame> frames = unwinder.Backtrace(notice.state);
  const bool dies = notice.kind == Kind::kFatal ||
                    (notice.kind == Kind::kAbortHandled && HasFunction(frames, "abort"));
  if (!dies && notice.kind != Kind::kExit) return;
  // What a handler does about a fault is less news than the fault.
  std::optional<Fault> fault = FindHandledFault(unwinder, notice.state, frames);
  if (!fault && dies && recorder::IsCrashSignal(notice.signal.si_signo))
    fault = {notice.signal, notice.state};
  if (fault) AddCrash(notice.pid, unwinder, *fault, notice.python_frames);
}

void CpuEvidence::AddUnseenCrash(int signal, pid_t child, const std::string& reason) {
  v1::CpuCrash& crash = *evidence_.mutable_cpu_crash() = {};
  crash.set_signal(signal);
  crash.set_description(absl::StrCat("SIG", sigabbrev_np(signal)));
  if (child != 0) crash.set_child(absl::StrCat("process ", child));
  evidence_.add_notes(Printable(absl::StrCat(
      "There is no backtrace: ",
      reason.empty() ? "the stack overflowed, or the recorder was not in the process" : reason,
      ". `jdbg debug` would give one.")));
}

void CpuEvidence::AddCrash(pid_t pid, Unwinder& unwinder, const Fault& fault,
                           const std::vector<v1::Frame>& python_frames) {
  v1::CpuCrash& crash = *evidence_.mutable_cpu_crash() =
      DescribeCrash(fault.signal, ReadMemoryMap(fault.state.thread), is_tegra_);
  crash.set_was_handled(fault.was_handled);
  if (pid != program_)
    crash.set_child(Printable(absl::StrCat(ProcessNames(pid).front(), " (process ", pid, ")")));
  for (const v1::Frame& frame :
       recorder::MergePythonFrames(WithoutRecorder(unwinder.Backtrace(fault.state)), python_frames))
    *crash.add_frames() = frame;
  AddProcess(fault.state);
}

void CpuEvidence::AddProcess(const ThreadState& state) {
  evidence_.mutable_cpu_crash()->set_executable(Printable(absl::StripSuffix(
      ReadProcessLink(std::to_string(state.thread), "exe").native(), " (deleted)")));
  // A launcher may have changed it.
  const std::string environment =
      ReadFile(absl::StrCat("/proc/", state.thread, "/environ")).value_or("");
  for (const absl::string_view variable : absl::StrSplit(environment, '\0', absl::SkipEmpty()))
    evidence_.add_environment(std::string(variable));
  for (const std::string& id : BuildIds(state.thread)) evidence_.add_build_ids(id);
  const absl::Status written = core_.empty()
                                   ? absl::ResourceExhaustedError("the board has no room for it")
                                   : WriteCoreFile(state, evidence_.cpu_crash().signal(), core_);
  if (!written.ok())
    evidence_.add_notes(Printable(absl::StrCat("There is no core file: ", written.message())));
}

void CpuEvidence::AddHungProcess(pid_t pid) {
  std::vector<pid_t> threads;
  WithStoppedThreads(pid, [&](const std::vector<ThreadState>& states) {
    if (states.empty()) return;
    // The main thread may have exited, and /proc then shows little under its number.
    const std::string name = Printable(ProcessNames(states.front().thread).front());
    Unwinder unwinder(states.front().thread);
    for (const ThreadState& state : states) {
      const std::vector<v1::Frame> frames = unwinder.Backtrace(state);
      // A signal can cut a wait short, so the driver's own threads get none.
      if (state.thread == pid || std::ranges::any_of(frames, recorder::IsInterpreter))
        threads.push_back(state.thread);
      hung_[state.thread] = {name, WithoutRecorder(frames)};
      if (has_crash()) continue;
      if (state.thread == program_) AddProcess(state);
      if (const std::optional<Fault> fault = FindHandledFault(unwinder, state, frames))
        AddCrash(pid, unwinder, *fault, {});
    }
  });
  if (!CanAskForPythonFrames(pid)) return;
  for (const pid_t thread : threads) unanswered_ += AskForPythonFrames(pid, thread) ? 1 : 0;
}

void CpuEvidence::GroupHungThreads() {
  constexpr int kMaxGroups = 100;
  constexpr size_t kMaxFramesKept = 64;
  if (const auto main = hung_.find(program_); main != hung_.end() && !has_crash()) {
    evidence_.mutable_cpu_crash()->mutable_frames()->Add(main->second.frames.begin(),
                                                         main->second.frames.end());
  }
  std::map<std::string, v1::CpuThreadGroup*> groups;
  for (auto& [id, thread] : std::exchange(hung_, {})) {
    if (thread.frames.size() > kMaxFramesKept) thread.frames.resize(kMaxFramesKept);
    std::string place = thread.process;
    for (const v1::Frame& frame : thread.frames) {
      absl::StrAppend(&place, frame.module(), frame.offset(), frame.location().file(),
                      frame.location().line());
    }
    v1::CpuThreadGroup*& group = groups[place];
    if (group == nullptr && evidence_.cpu_threads_size() == kMaxGroups) continue;
    if (group == nullptr) {
      group = evidence_.add_cpu_threads();
      group->set_process(thread.process);
      group->mutable_frames()->Add(thread.frames.begin(), thread.frames.end());
    }
    group->set_threads(group->threads() + 1);
  }
}

}  // namespace jdbg::agent
