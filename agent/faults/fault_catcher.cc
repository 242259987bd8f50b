#include "agent/faults/fault_catcher.h"

#include <re2/re2.h>

#include <chrono>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/faults/recorder_install.h"
#include "agent/platform/tegra.h"
#include "base/text.h"
#include "proto/fields.h"

namespace jdbg::agent {
namespace {

constexpr const char* kCore = "core";

bool IsGpuTool(const Command& command) {
  static const LazyRE2 kTool = {"cuda-gdb.*|compute-sanitizer|cuda-memcheck|ncu|nsys|nvprof"};
  return RE2::FullMatch(Path(command.arguments.front()).filename().string(), *kTool);
}

std::string ReasonNotToDump(const Command& command, const Path& folder) {
  if (IsGpuTool(command)) return "the program is itself a tool that takes the GPU";
  for (const char* name : {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "CUDA_COREDUMP_FILE",
                           "CUDA_DEVICE_WAITS_ON_EXCEPTION"}) {
    if (command.environment && command.environment->contains(name))
      return absl::StrCat(name, " is set already");
  }
  return absl::StrContains(folder.string(), '%') ? "the driver cannot write to a path with % in it"
                                                 : "";
}

}  // namespace

FaultCatcher::FaultCatcher(const internal::KeeperStart& start, Recordings& recordings,
                           Progress progress)
    : start_(start),
      recordings_(recordings),
      progress_(std::move(progress)),
      system_(start.board_root()),
      log_(system_, start.process().arguments().empty()
                        ? ""
                        : Path(start.process().arguments(0)).filename()),
      store_(start.dump_folder()),
      folder_(store_.work_folder()),
      dumps_(folder_.value_or(Path())),
      cpu_(folder_.ok() ? *folder_ / kCore : Path(), FindTegraChip(system_).has_value(), evidence_),
      no_dump_reason_(folder_.ok() ? start.no_dump_reason()
                                   : std::string(folder_.status().message())),
      no_recorder_reason_(start.no_recorder_reason()) {}

absl::Status FaultCatcher::Prepare(Command& command) {
  if (command.arguments.empty() || !command.environment) return absl::OkStatus();
  if (!start_.sanitizer().empty()) {
    RETURN_IF_ERROR(folder_.status());
    no_dump_reason_.clear();
    const std::string& tool = start_.catch_faults().sanitizer();
    if (tool != "memcheck") NoteIfBlind(Printable(tool) + " does not report one");
    const std::string& recorder = start_.recorder_folder();
    return sanitized_.emplace(*folder_).Wrap(
        ToVector(start_.sanitizer()), recorder.empty() ? Path() : RecorderPath(recorder), command);
  }
  if (no_dump_reason_.empty()) no_dump_reason_ = ReasonNotToDump(command, start_.dump_folder());
  if (no_dump_reason_.empty()) {
    const std::optional<TegraChip> chip = FindTegraChip(system_);
    dumps_.Enable(*command.environment, start_.catch_faults().full_dump(), start_.has_dump_flags(),
                  /*can_preempt=*/!chip || chip->sm >= 60);
  } else if (!IsGpuTool(command) &&
             ValueOf(*command.environment, "CUDA_ENABLE_COREDUMP_ON_EXCEPTION") != "1") {
    NoteIfBlind(no_dump_reason_);
  }
  if (IsGpuTool(command)) no_recorder_reason_ = "it is a tool that takes the GPU";
  has_checks_ = !ValueOf(*command.environment, recorder::kChecksVariable).empty();
  if (IsGpuTool(command) || start_.recorder_folder().empty()) {
    if (has_checks_) {
      unchecked_reason_ = Printable(absl::StrCat(
          "--guard and --catch need the recorder, which cannot be loaded: ", no_recorder_reason_,
          "\n`--sanitize memcheck` works without it."));
    }
    return absl::OkStatus();
  }
  notices_ = ListenForNotices(start_.recorder_folder()).value_or(Fd());
  PreloadRecorder(start_.recorder_folder(), *command.environment);
  return absl::OkStatus();
}

void FaultCatcher::NoteIfBlind(const std::string& cause) {
  if (start_.catch_faults().accepts_unseen_faults()) return;
  // With no known driver, a full disk still counts: the program may bring a driver of its own.
  if (start_.has_gpu() ? log_.is_readable() : folder_.ok()) return;
  unchecked_reason_ = Printable(absl::StrCat(
      "a GPU fault cannot be seen: ", absl::StripSuffix(cause, "."), "\n",
      !folder_.ok()
          ? "Free some space on the board. `jdbg deploys list` shows what jdbg keeps there."
          : "This user cannot read the kernel's log either. `jdbg target add` allows that, with "
            "sudo. `--dump off` runs without this check."));
}

bool FaultCatcher::Watch() {
  log_.Read();
  dumps_.Watch(evidence_);
  if (const std::string progress = dumps_.TakeProgress(); !progress.empty()) progress_(progress);
  ReadNotices();
  recordings_.Prune(gpu_process_ != 0 ? gpu_process_ : dumps_.writer());
  if (sanitized_ && sanitized_->IsPastItsLimit()) return false;
  return !is_taking_snapshot_ || dumps_.is_awaited();
}

void FaultCatcher::ReadNotices() {
  while (const std::optional<ReceivedNotice> notice = ReceiveNotice(notices_)) {
    // After a dump it is the driver that aborts the program, which says nothing new.
    dumps_.Watch(evidence_);
    if (notice->kind != recorder::Notice::Kind::kAnswer && !dumps_.dump().empty()) continue;
    if (notice->kind != recorder::Notice::Kind::kGpuFault) {
      cpu_.OnNotice(*notice);
    } else if (gpu_process_ == 0 && !is_taking_snapshot_) {
      gpu_process_ = notice->pid;
      evidence_.set_gpu_faulted(true);
      NoteGpuProcess(gpu_process_, evidence_);
    }
  }
}

void FaultCatcher::TakeSnapshot(const std::vector<pid_t>& processes) {
  using std::chrono::steady_clock;
  Watch();
  is_taking_snapshot_ = true;
  // A process that writes a dump must not be disturbed.
  const auto last_start = steady_clock::now() + std::chrono::seconds(10);
  for (const pid_t pid : processes) {
    if (dumps_.dump().empty() && steady_clock::now() < last_start) cpu_.AddHungProcess(pid);
  }
  while (cpu_.awaits_answers() && WaitReadable({fd()}, absl::Milliseconds(500))) ReadNotices();
  cpu_.GroupHungThreads();
  dumps_.Request();
}

void FaultCatcher::StopListening() {
  ReadNotices();
  notices_.Close();
}

void FaultCatcher::KeepRecording() {
  const bool has_faulted = evidence_.gpu_faulted() || !evidence_.gpu_errors().empty();
  // It tells whose a bad address is.
  static const LazyRE2 kAddress = {"(Address|Access to) 0x", RE2::Latin1};
  const bool is_wanted = sanitized_ ? RE2::PartialMatch(evidence_.sanitizer_log(), *kAddress)
                                    : has_faulted || is_taking_snapshot_;
  if (!is_wanted) return;
  const Path file = recordings_.Find(dumps_.dump().empty() ? gpu_process_ : dumps_.writer());
  evidence_.set_recording(store_.Keep(file, ".recording.zst", evidence_));
  if (!file.empty() || sanitized_ || (!has_faulted && dumps_.dump().empty())) return;
  evidence_.add_notes(Printable(absl::StrCat(
      "The launches were not recorded: ",
      no_recorder_reason_.empty()
          ? "the recorder saw no CUDA call, or had no room. A script may have cleared LD_PRELOAD"
          : no_recorder_reason_,
      ".")));
}

void FaultCatcher::KeepFiles() {
  constexpr uint64_t kLargeBytes = 100 << 20;
  if (const uint64_t size = Lstat(dumps_.dump()).st_size; size > kLargeBytes)
    progress_("compressing the GPU's dump of " + FormatBytes(size));
  evidence_.set_gpu_dump(store_.Keep(dumps_.dump(), ".nvcudmp.zst", evidence_));
  if (folder_.ok()) evidence_.set_cpu_core(store_.Keep(*folder_ / kCore, ".core.zst", evidence_));
  KeepRecording();
}

void FaultCatcher::Finish(v1::Exit& exit) {
  dumps_.Watch(evidence_);
  if (sanitized_) sanitized_->Finish(exit, evidence_);
  // With a dump, the fault is known to be the program's own.
  dumps_.dump().empty() ? log_.Finish() : log_.Read();
  log_.AddTo(evidence_);
  exit.set_out_of_memory(log_.DescribeOutOfMemory(exit));
  exit.set_unchecked_reason(unchecked_reason_);
  if (has_checks_ && !exit.has_check_limits() && unchecked_reason_.empty()) {
    exit.mutable_check_limits()->set_saw_no_cuda(true);
  }
  if (recorder::IsCrashSignal(exit.signal()) && !evidence_.has_cpu_crash() && dumps_.dump().empty())
    cpu_.AddUnseenCrash(exit.signal(), 0, no_recorder_reason_);
  for (v1::RefusedLaunch& refusal : recordings_.TakeRefusals(!exit.has_code() || exit.code() != 0))
    *evidence_.add_refused_launches() = std::move(refusal);
  const bool needs_dump = is_taking_snapshot_ || evidence_.gpu_faulted() ||
                          evidence_.has_cpu_crash() || !evidence_.gpu_errors().empty();
  const bool has_news = needs_dump || sanitized_ || !evidence_.refused_launches().empty();
  if (!has_news && exit.out_of_memory().empty()) return;
  if (needs_dump && !no_dump_reason_.empty())
    evidence_.add_notes(Printable("The GPU could not be dumped: " + no_dump_reason_));
  if (needs_dump && !log_.is_readable() && start_.has_gpu() && !sanitized_) {
    evidence_.add_notes(
        "This user cannot read the kernel's log. `jdbg target add` allows that, with sudo.");
  }
  KeepFiles();
  // A handler, another thread or a parent may exit as if nothing had happened.
  const int signal = evidence_.cpu_crash().signal();
  if (signal != 0 && exit.has_code()) exit.set_signal(signal);
  if (needs_dump || !exit.out_of_memory().empty() ||
      std::ranges::any_of(evidence_.refused_launches(), &v1::RefusedLaunch::fails_run)) {
    DescribeRun(exit);
    store_.Commit(evidence_);
  }
  evidence_.mutable_environment()->MergeFrom(start_.process().environment());
  if (has_news) *exit.mutable_evidence() = evidence_;
}

void FaultCatcher::DescribeRun(const v1::Exit& exit) {
  v1::RunRecord& run = *evidence_.mutable_run();
  for (const std::string& word : start_.process().arguments()) {
    run.program().empty() ? run.set_program(Printable(word)) : run.add_arguments(Printable(word));
  }
  run.set_outcome(ExitStatus{exit.code(), exit.signal()}.Describe());
  if (is_taking_snapshot_) run.set_outcome("was ended as it hung");
  if (!exit.out_of_memory().empty()) run.set_outcome(kOutOfMemory);
}

}  // namespace jdbg::agent
