#include "agent/capture/collector.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "agent/capture/acting_user.h"
#include "agent/capture/record_store.h"
#include "agent/capture/surroundings.h"
#include "agent/faults/cpu_evidence.h"
#include "agent/faults/crash_store.h"
#include "agent/faults/gpu_dumps.h"
#include "agent/faults/memory_map.h"
#include "agent/faults/thread_state.h"
#include "agent/platform/tegra.h"
#include "base/text.h"
#include "base/zstd.h"
#include "proto/fields.h"
#include "recorder/reader.h"

namespace jdbg::agent {
namespace {

constexpr const char* kWatchdog = "was killed by its watchdog";

// Files that are not compressed yet. Any may be missing.
struct RawFiles {
  Path gpu_dump;
  Path core;
  Path recording;
};

std::vector<std::string> ReadWords(pid_t pid, const char* name) {
  return absl::StrSplit(ReadFile(absl::StrCat("/proc/", pid, "/", name)).value_or(""), '\0',
                        absl::SkipEmpty());
}

// Waits for as long as it grows.
void AwaitDump(const Path& dump, absl::Duration time_to_begin) {
  constexpr absl::Duration kStep = absl::Milliseconds(100);
  constexpr int kQuietSteps = 15;
  for (; !IsFile(dump) && time_to_begin > absl::ZeroDuration(); time_to_begin -= kStep)
    absl::SleepFor(kStep);
  off_t size = -1;
  for (int quiet = 0; IsFile(dump) && quiet < kQuietSteps; absl::SleepFor(kStep))
    quiet = std::exchange(size, Lstat(dump).st_size) == size ? quiet + 1 : 0;
}

// Only a dump tells where a GPU faulted, so there the last launch has to do.
std::string SignatureOf(const v1::Evidence& evidence, const Path& recording) {
  constexpr int kFramesCompared = 8;
  std::string signature = evidence.run().program();
  if (evidence.gpu_faulted()) {
    const auto reader = recorder::Reader::Parse(ReadFile(recording).value_or(""));
    const bool has_launch = reader.ok() && !reader->Launches().empty();
    return Printable(absl::StrCat(signature, " gpu ",
                                  has_launch ? reader->NameOf(*reader->Launches().back()) : ""));
  }
  absl::StrAppend(&signature, " ", evidence.run().outcome());
  if (evidence.run().outcome() == kWatchdog) return signature;
  int depth = 0;
  // A script's frames have lines already, and may lie far below the library's.
  for (const v1::Frame& frame : evidence.cpu_crash().frames()) {
    if (++depth <= kFramesCompared || frame.has_location())
      absl::StrAppend(&signature, " ", frame.build_id(), frame.offset(), frame.location().line());
  }
  return signature;
}

absl::Status Save(const System& system, const CaptureFolder& folder, const RawFiles& raw,
                  v1::Evidence evidence) {
  const RecordStore store(folder.records());
  evidence.set_signature(SignatureOf(evidence, raw.recording));
  const bool wants_dump = store.WantsDump(evidence.signature());
  if (!wants_dump && (IsFile(raw.gpu_dump) || IsFile(raw.core)))
    evidence.add_notes(
        "This record has no dump. In ten minutes, jdbg writes one dump of each crash and eight in "
        "all. It writes none when the disk is nearly full.");
  std::vector<Path> made;
  const auto pack = [&](const Path& file) {
    if (!S_ISREG(Lstat(file).st_mode)) return std::string();
    const Path& packed =
        made.emplace_back(folder.spool() / absl::StrCat("packed.", getpid(), ".", made.size()));
    const absl::Status status = CompressFile(file, packed);
    if (status.ok()) return packed.string();
    evidence.add_notes(Printable(absl::StrCat("A dump was lost: ", status.message())));
    return std::string();
  };
  if (wants_dump) evidence.set_gpu_dump(pack(raw.gpu_dump));
  if (wants_dump) evidence.set_cpu_core(pack(raw.core));
  evidence.set_recording(pack(raw.recording));
  made.insert(made.end(), {raw.gpu_dump, raw.core});
  AddBoard(system, evidence);
  absl::Status status = store.Add(std::move(evidence));
  for (const Path& file : made) unlink(file.c_str());
  return status;
}

// Of processes that have ended. Each would stay for good, and a dump is large.
void CleanSpool(const CaptureFolder& folder, bool has_processes) {
  for (const Path& file : ListFolder(folder.spool())) {
    const std::vector<std::string> parts = absl::StrSplit(file.filename().string(), '.');
    pid_t pid = 0;
    if (!has_processes || (parts.size() > 1 && absl::SimpleAtoi(parts[1], &pid) &&
                           !IsFolder(absl::StrCat("/proc/", pid))))
      unlink(file.c_str());
  }
}

Path FindRecordingOf(pid_t pid) {
  const std::string own = absl::StrCat(".", recorder::kRecordingPrefix, pid, ".");
  for (const Mapping& mapping : ReadMemoryMap(pid)) {
    if (mapping.name.starts_with(recorder::kCaptureRecordings) &&
        absl::StrContains(mapping.name, own))
      return mapping.name;
  }
  return {};
}

// Returns whether the notice tells of a failure.
bool Examine(const System& system, const CaptureFolder& folder, const ReceivedNotice& notice,
             const Environment& variables, const RawFiles& raw, v1::Evidence& evidence) {
  using Kind = recorder::Notice::Kind;
  if (notice.kind == Kind::kGpuFault || IsFile(raw.gpu_dump)) {
    // The driver's abort comes after its dump.
    if (notice.kind != Kind::kFatal) AwaitDump(raw.gpu_dump, absl::ZeroDuration());
    evidence.set_gpu_faulted(true);
    NoteGpuProcess(notice.pid, evidence);
    evidence.mutable_run()->set_outcome("had a GPU fault");
    return true;
  }
  CpuEvidence cpu(raw.core, FindTegraChip(system).has_value(), evidence);
  cpu.set_program(notice.pid);
  cpu.OnNotice(notice);
  const int signal = evidence.cpu_crash().signal();
  if (signal == 0) return false;
  evidence.mutable_run()->set_outcome(ExitStatus{.signal = signal}.Describe());
  if (notice.signal.si_code > 0 || notice.signal.si_pid == notice.pid) return true;
  // Another process has sent the signal, so this one may hang, on the CPU or the GPU.
  if (variables.contains("WATCHDOG_USEC") && signal == SIGABRT)
    evidence.mutable_run()->set_outcome(kWatchdog);
  cpu.AddHungProcess(notice.pid);
  cpu.GroupHungThreads();
  const absl::StatusOr<Fd> pipe =
      OpenFile(folder.spool() / absl::StrCat("pipe.", notice.pid), O_WRONLY | O_NONBLOCK);
  if (pipe.ok() && WriteAll(pipe->get(), "1")) AwaitDump(raw.gpu_dump, absl::Seconds(2));
  return true;
}

// As `timeout` does, a wrapper may raise the signal that has just killed its child.
bool EchoesChild(const CaptureFolder& folder, const ReceivedNotice& notice,
                 const v1::Evidence& evidence) {
  const std::vector<v1::Evidence> records = RecordStore(folder.records()).List();
  absl::Time time;
  return notice.signal.si_code <= 0 && notice.signal.si_pid == notice.pid && !records.empty() &&
         !evidence.gpu_faulted() && !evidence.cpu_crash().was_handled() &&
         std::ranges::count(evidence.cpu_crash().frames(), "abort", &v1::Frame::function) == 0 &&
         records.back().run().program() != evidence.run().program() &&
         (records.back().cpu_crash().signal() == notice.signal.si_signo ||
          records.back().gpu_faulted()) &&
         absl::ParseTime(absl::RFC3339_full, records.back().run().time(), &time, nullptr) &&
         absl::Now() - time < absl::Seconds(3);
}

absl::Status Collect(const System& system, const CaptureFolder& folder,
                     const ReceivedNotice& notice) {
  ASSIGN_OR_RETURN(const v1::Capture capture, folder.Read());
  ASSIGN_OR_RETURN(const Fd lock, LockFile(folder.spool(), LOCK_EX, O_RDONLY));
  // The main thread may have exited, and /proc then shows little under its number.
  const pid_t thread = notice.state.thread;
  const Environment variables = ToEnvironment(ToField(ReadWords(thread, "environ")));
  const RawFiles raw{folder.spool() / absl::StrCat("dump.", notice.pid),
                     folder.spool() / absl::StrCat("core.", notice.pid),
                     FindRecordingOf(notice.pid)};
  v1::Evidence evidence;
  if (!Examine(system, folder, notice, variables, raw, evidence)) return absl::OkStatus();
  v1::RunRecord& run = *evidence.mutable_run();
  for (const std::string& word : ReadWords(thread, "cmdline"))
    run.program().empty() ? run.set_program(Printable(word)) : run.add_arguments(Printable(word));
  if (EchoesChild(folder, notice, evidence)) return RemoveTree(raw.core);
  run.set_service(capture.name());
  evidence.set_invocation(Printable(ValueOf(variables, "INVOCATION_ID")));
  AddKernelLog(system, evidence);
  AddJournal(system, capture, evidence);
  CleanSpool(folder, /*has_processes=*/true);
  return Save(system, folder, raw, std::move(evidence));
}

// Empty if it is no failure that leaves a record.
std::string DescribeStop(const v1::Evidence& evidence, int& signal) {
  const std::string result = GetEnv("SERVICE_RESULT");
  const std::string status = GetEnv("EXIT_STATUS");
  for (const int one : recorder::kCrashSignals) {
    if (status == sigabbrev_np(one)) signal = one;
  }
  if (result == "watchdog") return kWatchdog;
  const bool may_be_killed = result.empty() || status == "KILL" || status == "137";
  if (result == "oom-kill" || (may_be_killed && ShowsMemoryKill(evidence))) return kOutOfMemory;
  return signal == 0 ? "" : ExitStatus{.signal = signal}.Describe();
}

}  // namespace

absl::Status CollectCrash(const System& system, const CaptureFolder& folder) {
  // It has the signals and descriptors of the process. Only SIGKILL and its own alarm end it.
  constexpr unsigned kSeconds = 110;
  sigset_t open;
  sigemptyset(&open);
  sigaddset(&open, SIGALRM);
  sigaddset(&open, SIGCHLD);
  std::signal(SIGALRM, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &open, nullptr);
  alarm(kSeconds);
  closefrom(STDERR_FILENO + 1);
  umask(S_IRWXO);

  const std::optional<ReceivedNotice> notice = ReadNotice(Fd(STDIN_FILENO));
  if (!notice) return absl::OkStatus();
  const bool dies_now = notice->kind == recorder::Notice::Kind::kFatal &&
                        (notice->signal.si_code > 0 || notice->signal.si_pid == notice->pid);
  if (!dies_now) return Collect(system, folder, *notice);
  // Without jdbg its other threads would be gone by now, so they must not drive a motor on.
  absl::Status status;
  WithStoppedThreads(notice->pid,
                     [&](const auto& /*threads*/) { status = Collect(system, folder, *notice); });
  return status;
}

absl::Status CollectAfterStop(const System& system, const CaptureFolder& folder) {
  // systemd waits for it before it starts the service again.
  constexpr unsigned kSeconds = 30;
  alarm(kSeconds);
  umask(S_IRWXO);
  ASSIGN_OR_RETURN(const v1::Capture capture, folder.Read());
  const RecordStore store(folder.records());
  ASSIGN_OR_RETURN(const Fd lock, LockFile(folder.spool(), LOCK_EX, O_RDONLY));
  const std::vector<v1::Evidence> records = store.List();
  const std::string invocation = GetEnv("INVOCATION_ID");
  const bool has_record =
      !invocation.empty() && !records.empty() && records.back().invocation() == invocation;
  RawFiles raw;
  for (const Path& file : ListFolder(folder.spool())) {
    if (file.stem() == "dump") raw.gpu_dump = file;
  }
  v1::Evidence evidence;
  evidence.set_gpu_faulted(!raw.gpu_dump.empty());
  const bool is_clean = GetEnv("SERVICE_RESULT") == "success" && raw.gpu_dump.empty();
  if (!is_clean) AddKernelLog(system, evidence);
  int signal = 0;
  const std::string outcome =
      evidence.gpu_faulted() ? "had a GPU fault" : DescribeStop(evidence, signal);
  // A child's crash may have been days before.
  const bool is_recorded = has_record && outcome != kOutOfMemory && !evidence.gpu_faulted();
  absl::Status status;
  if (!is_clean && is_recorded) {
    evidence = records.back();
    AddKernelLog(system, evidence);
    AddJournal(system, capture, evidence);
    status = store.Update(evidence);
  } else if (!outcome.empty()) {
    AddJournal(system, capture, evidence);
    if (signal != 0 && !evidence.gpu_faulted())
      CpuEvidence({}, false, evidence).AddUnseenCrash(signal, 0, "");
    evidence.mutable_run()->set_program(capture.program());
    evidence.mutable_run()->set_service(capture.name());
    evidence.mutable_run()->set_outcome(outcome);
    const std::vector<Path> recordings = folder.ListRecordings();
    if (!recordings.empty()) raw.recording = recordings.front();
    const ActingUser service(folder.spool());
    status = Save(system, folder, raw, std::move(evidence));
  }
  const ActingUser service(folder.spool());
  for (const Path& file : folder.ListRecordings()) {
    if (LockFile(file, LOCK_EX | LOCK_NB, O_RDONLY).ok()) unlink(file.c_str());
  }
  CleanSpool(folder, /*has_processes=*/capture.kind() == v1::Capture::NO_SYSTEMD);
  return status;
}

}  // namespace jdbg::agent
