#include "agent/faults/fault_catcher.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "agent/faults/backtrace.h"
#include "agent/faults/core_file.h"
#include "agent/faults/crash_cause.h"
#include "agent/platform/tegra.h"
#include "base/quota.h"
#include "base/text.h"
#include "base/zstd.h"
#include "proto/fields.h"

namespace jdbg::agent {
namespace {

constexpr const char* kCore = "core";

// Hidden, so that the quota leaves alone what is being written. Each has a lock for as long as its
// keeper lives. One without was left by a kill or a power cut, and may hold a huge dump.
absl::StatusOr<TempFolder> MakeWorkFolder(const Path& dumps, Fd& lock) {
  const Path running = dumps / ".running";
  RETURN_IF_ERROR(MakeFolders(running, S_IRWXU));
  ASSIGN_OR_RETURN(const Fd folder_lock, LockFile(running, LOCK_EX, O_RDONLY));
  for (const Path& other : ListFolder(running)) {
    if (LockFile(other / "lock", LOCK_EX | LOCK_NB).ok()) RemoveTree(other).IgnoreError();
  }
  ASSIGN_OR_RETURN(TempFolder folder, TempFolder::Create(running));
  ASSIGN_OR_RETURN(lock, LockFile(folder.path() / "lock", LOCK_EX));
  return folder;
}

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

FaultCatcher::FaultCatcher(const internal::KeeperStart& start)
    : start_(start),
      system_(start.board_root()),
      log_(system_, start.process().arguments().empty()
                        ? ""
                        : Path(start.process().arguments(0)).filename()),
      folder_(MakeWorkFolder(start.dump_folder(), folder_lock_)),
      dumps_(folder_.ok() ? folder_->path() : Path()),
      tracer_(std::bind_front(&FaultCatcher::OnCrash, this)),
      no_dump_reason_(folder_.ok() ? start.no_dump_reason()
                                   : std::string(folder_.status().message())) {}

absl::Status FaultCatcher::Prepare(Command& command) {
  if (command.arguments.empty() || !command.environment) return absl::OkStatus();
  if (!start_.sanitizer().empty()) {
    RETURN_IF_ERROR(folder_.status());
    no_dump_reason_.clear();
    no_trace_reason_ = "it ran under a sanitizer";
    const std::string& tool = start_.catch_faults().sanitizer();
    if (tool != "memcheck") NoteIfBlind(Printable(tool) + " does not report one");
    return sanitized_.emplace(folder_->path()).Wrap(ToVector(start_.sanitizer()), command);
  }
  if (no_dump_reason_.empty()) no_dump_reason_ = ReasonNotToDump(command, start_.dump_folder());
  if (no_dump_reason_.empty()) {
    dumps_.Enable(*command.environment, start_.catch_faults().full_dump(), start_.has_dump_flags());
  } else if (!IsGpuTool(command) &&
             ValueOf(*command.environment, "CUDA_ENABLE_COREDUMP_ON_EXCEPTION") != "1") {
    NoteIfBlind(no_dump_reason_);
  }
  no_trace_reason_ = ReasonNotToTrace(command.folder / command.arguments.front());
  if (!no_trace_reason_.empty()) return absl::OkStatus();
  command.before_start = [this](pid_t pid) {
    traced_ = pid;
    no_trace_reason_ = std::string(tracer_.Seize(pid).message());
  };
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
          : "The kernel's log is closed to this user too. `jdbg target add` opens it, with "
            "sudo. `--dump off` runs without this check."));
}

bool FaultCatcher::Watch() {
  log_.Read();
  dumps_.Watch(evidence_);
  return !is_taking_snapshot_ || dumps_.is_awaited();
}

void FaultCatcher::TakeSnapshot() {
  dumps_.Watch(evidence_);
  is_taking_snapshot_ = true;
  tracer_.Interrupt();
  dumps_.Request();
}

void FaultCatcher::OnCrash(pid_t thread, const std::optional<siginfo_t>& signal) {
  // After a dump it is the driver that aborts the program, which says nothing new.
  dumps_.Watch(evidence_);
  if ((signal && !dumps_.dump().empty()) || evidence_.has_cpu_crash()) return;
  v1::CpuCrash& crash = *evidence_.mutable_cpu_crash();
  if (signal)
    crash = DescribeCrash(*signal, ReadMemoryMap(thread), FindTegraChip(system_).has_value());
  for (const v1::Frame& frame : Backtrace(traced_, thread)) *crash.add_frames() = frame;
  // A launcher may have changed it.
  const std::string environment = ReadFile(absl::StrCat("/proc/", thread, "/environ")).value_or("");
  *evidence_.mutable_environment() =
      ToField(std::vector<std::string>(absl::StrSplit(environment, '\0', absl::SkipEmpty())));
  for (const std::string& id : BuildIds(thread)) evidence_.add_build_ids(id);
  const absl::Status written = folder_.ok()
                                   ? WriteCoreFile(thread, crash.signal(), folder_->path() / kCore)
                                   : folder_.status();
  if (!written.ok())
    evidence_.add_notes(Printable(absl::StrCat("There is no core file: ", written.message())));
}

std::string FaultCatcher::Keep(const Path& file, const char* extension) {
  if (!IsFile(file)) return "";
  const Path kept =
      Path(start_.dump_folder()) /
      absl::StrCat(absl::FormatTime("%Y%m%d-%H%M%S-", absl::Now(), absl::UTCTimeZone()), getpid(),
                   extension);
  const absl::Status compressed = CompressFile(file, kept);
  if (compressed.ok()) return kept;
  RemoveTree(kept).IgnoreError();
  evidence_.add_notes(Printable(absl::StrCat("A dump was lost: ", compressed.message())));
  return "";
}

void FaultCatcher::Finish(v1::Exit& exit) {
  dumps_.Watch(evidence_);
  if (sanitized_) sanitized_->Finish(exit, evidence_);
  // With a dump, the fault is known to be the program's own.
  dumps_.dump().empty() ? log_.Finish() : log_.Read();
  log_.AddTo(evidence_);
  exit.set_out_of_memory(log_.DescribeOutOfMemory(exit));
  exit.set_unchecked_reason(unchecked_reason_);
  const bool has_crashed_unseen =
      IsCrash(exit.signal()) && !evidence_.has_cpu_crash() && dumps_.dump().empty();
  if (has_crashed_unseen) {
    evidence_.mutable_cpu_crash()->set_signal(exit.signal());
    evidence_.mutable_cpu_crash()->set_description(
        absl::StrCat("SIG", sigabbrev_np(exit.signal())));
    evidence_.add_notes(Printable(absl::StrCat("There is no backtrace: ", no_trace_reason_,
                                               ". `jdbg debug` would give one.")));
  }
  const bool has_failed = is_taking_snapshot_ || !dumps_.dump().empty() ||
                          evidence_.has_cpu_crash() || !evidence_.gpu_errors().empty();
  if (!has_failed && !sanitized_) return;
  if (!no_dump_reason_.empty())
    evidence_.add_notes(Printable("The GPU could not be dumped: " + no_dump_reason_));
  if (!log_.is_readable() && start_.has_gpu() && !sanitized_) {
    evidence_.add_notes(
        "The kernel's log is closed to this user. `jdbg target add` opens it, with sudo.");
  }
  evidence_.set_gpu_dump(Keep(dumps_.dump(), ".nvcudmp.zst"));
  if (folder_.ok()) evidence_.set_cpu_core(Keep(folder_->path() / kCore, ".core.zst"));
  EnforceQuota(start_.dump_folder(), kQuotaBytes,
               evidence_.gpu_dump().empty() || evidence_.cpu_core().empty() ? 1 : 2);
  evidence_.mutable_environment()->MergeFrom(start_.process().environment());
  *exit.mutable_evidence() = evidence_;
  // Another thread can exit while the one that crashed is held, and must not hide the crash.
  const int signal = evidence_.cpu_crash().signal();
  if (signal != 0 && exit.has_code()) exit.set_signal(signal);
}

}  // namespace jdbg::agent
