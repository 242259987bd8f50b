#include "agent/faults/kernel_log.h"

#include <re2/re2.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "agent/faults/kernel_log_access.h"
#include "base/process_status.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr size_t kMaxLogLines = 5000;
constexpr size_t kMaxGpuErrors = 10;
constexpr double kSecondsWithinOneFault = 1;
constexpr double kSecondsOfBurst = 0.02;

// A driver names a channel's owner by the thread that opened it.
bool HasThread(pid_t pid, const std::string& name) {
  return std::ranges::any_of(
      ListFolder(absl::StrCat("/proc/", pid, "/task")),
      [&](const Path& task) { return ReadFile(task / "comm").value_or("") == name + "\n"; });
}

// Empty before Linux 4.13.
std::string CountMemoryKills(const System& system) {
  static const LazyRE2 kCount = {R"(oom_kill (\d+))"};
  std::string count;
  RE2::PartialMatch(system.Read("/proc/vmstat").value_or(""), *kCount, &count);
  return count;
}

}  // namespace

bool ReportsGpuFault(const std::string& message) {
  static const LazyRE2 kTegra = {
      R"((?i)(nvgpu|g[kmpva]\d\d[ab]).*(mmu.?fault|(sm|gpc|gr|graphics|tpc).?exception|)"
      R"(err(or)? notifier|channel \d+ timed out|ctxsw.?timeout|sched error|pbdma.?intr|)"
      R"(preempt.*(timeout|timed out|failed)|illegal (method|class)|semaphore.*time.?out|)"
      R"(engine.* reset|reset.* engine|quiesce))"};
  // The exceptions report a process that was killed, or memory that was corrected.
  static const LazyRE2 kCard = {R"(NVRM: Xid .*: (\d+),)"};
  int xid = 0;
  return RE2::PartialMatch(message, *kTegra) ||
         (RE2::PartialMatch(message, *kCard, &xid) && xid != 45 && xid != 63 && xid != 92);
}

KernelLog::KernelLog(const System& system, std::string program_name)
    : system_(system),
      program_name_(std::move(program_name)),
      file_(OpenKernelLog(system)),
      earlier_memory_kills_(CountMemoryKills(system)) {
  if (!is_readable()) return;
  lseek(file_.get(), 0, SEEK_END);
  for (const pid_t pid : ListProcessIds()) other_processes_.insert(pid);
}

void KernelLog::Read() {
  static const LazyRE2 kRecord = {R"(\d+,\d+,(\d+),[^;]*;(.*))"};
  std::array<char, 8192> buffer;
  for (size_t reads = 0; reads < kMaxLogLines; ++reads) {
    const ssize_t size = read(file_.get(), buffer.data(), buffer.size());
    // EPIPE says that the oldest were overwritten.
    if (size < 0 && errno == EPIPE) continue;
    if (size <= 0) break;
    unread_.append(buffer.data(), size);
  }
  const size_t whole = unread_.rfind('\n') + 1;
  for (const std::string& record : SplitLines(Printable(unread_.substr(0, whole)))) {
    double microseconds = 0;
    std::string message;
    if (RE2::FullMatch(record, *kRecord, &microseconds, &message))
      AddLine(microseconds / 1e6, message);
  }
  unread_.erase(0, whole);
}

void KernelLog::Finish() {
  constexpr int kLooks = 100;
  Read();
  for (int look = 0; look < kLooks && !faults_.empty() && faults_.back().awaits_owner &&
                     !faults_.back().names_ours;
       ++look) {
    absl::SleepFor(absl::Milliseconds(50));
    Read();
  }
}

void KernelLog::AddLine(double seconds, const std::string& message) {
  lines_.push_back(absl::StrFormat("[%12.6f] %s", seconds, message));
  if (ReportsGpuFault(message)) AddGpuError(seconds, message, lines_.back());
  // From L4T 32 on, a fault is followed by a list of all channels.
  static const LazyRE2 kListed = {R"(\b(\d+)-g[kmpva]\d\d[ab][^,]*, (?:TSG: \d+, )?pid (\d+))"};
  if (int channel = 0, owner = 0;
      RE2::PartialMatch(message, *kListed, &channel, &owner) && !faults_.empty())
    faults_.back().is_anothers_channel[channel] = IsAnotherProcess(owner);
  if (lines_.size() > kMaxLogLines) lines_.pop_front();

  static const LazyRE2 kKill = {
      R"(Killed process (\d+) \((.*?)\) total-vm:\d+kB, anon-rss:(\d+)kB)"};
  pid_t pid = 0;
  std::string name;
  uint64_t kilobytes = 0;
  if (RE2::PartialMatch(message, *kKill, &pid, &name, &kilobytes) && !IsAnotherProcess(pid)) {
    memory_kill_ = absl::StrCat("the kernel killed ", name, " (pid ", pid, "), which used ",
                                FormatBytes(kilobytes * 1024));
  }
}

void KernelLog::AddGpuError(double seconds, const std::string& message, const std::string& line) {
  if (faults_.empty() || (!faults_.back().awaits_owner &&
                          seconds - faults_.back().last_seconds > kSecondsWithinOneFault)) {
    if (!faults_.empty() && faults_.back().IsAnothers()) faults_.pop_back();
    if (faults_.size() < kMaxGpuErrors) faults_.emplace_back();
  }
  // The owner may be gone by the time that its name has been read. Lines come in bursts.
  if (faults_.back().lines.empty() || seconds - faults_.back().last_seconds > kSecondsOfBurst)
    NoteOtherProcesses();
  GpuFault& fault = faults_.back();
  fault.last_seconds = seconds;
  static const LazyRE2 kChannel = {R"((?:notifier set to \d+ for ch|Job on channel) (\d+))"};
  if (int channel = 0; RE2::PartialMatch(message, *kChannel, &channel))
    fault.channels.insert(channel);
  // Xid 13 names whoever ran at the time. A line that names the owner follows it.
  if (absl::StrContains(message, "): 13,")) fault.awaits_owner = true;
  static const LazyRE2 kOwnerId = {R"(: (\d+), pid=(\d+))"};
  static const LazyRE2 kOwnerName = {R"(owned by (.+))"};
  int xid = 0;
  pid_t pid = 0;
  std::string name;
  const bool has_id = RE2::PartialMatch(message, *kOwnerId, &xid, &pid) && xid != 13;
  if (has_id || RE2::PartialMatch(message, *kOwnerName, &name)) {
    const bool is_another = has_id ? IsAnotherProcess(pid) : IsAnotherProcess(name);
    fault.awaits_owner = false;
    (is_another ? fault.names_another : fault.names_ours) = true;
    if (is_another) return;
  }
  if (fault.lines.size() < kMaxGpuErrors) fault.lines.push_back(line);
}

void KernelLog::NoteOtherProcesses() {
  for (const pid_t pid : ListProcessIds()) {
    if (IsAnotherProcess(pid)) other_processes_.insert(pid);
  }
}

bool KernelLog::GpuFault::IsAnothers() const {
  const auto is_anothers = [&](int channel) {
    return is_anothers_channel.contains(channel) && is_anothers_channel.at(channel);
  };
  return !names_ours &&
         (names_another || (!channels.empty() && std::ranges::all_of(channels, is_anothers)));
}

// One that has come and gone since the start may have been a child.
bool KernelLog::IsAnotherProcess(pid_t pid) const {
  return !IsDescendant(pid) && (other_processes_.contains(pid) || !ReadProcessStatus(pid).empty());
}

bool KernelLog::IsAnotherProcess(const std::string& name) const {
  bool is_another = false;
  for (const pid_t pid : ListProcessIds()) {
    if (!HasThread(pid, name)) continue;
    if (IsDescendant(pid)) return false;
    is_another = true;
  }
  return is_another && !program_name_.starts_with(name);
}

void KernelLog::AddTo(v1::Evidence& evidence) const {
  for (const std::string& line : lines_) evidence.add_kernel_log(line);
  for (const GpuFault& fault : faults_) {
    if (fault.IsAnothers()) continue;
    for (const std::string& line : fault.lines) {
      if (static_cast<size_t>(evidence.gpu_errors_size()) < kMaxGpuErrors)
        evidence.add_gpu_errors(line);
    }
  }
}

std::string KernelLog::DescribeOutOfMemory(const v1::Exit& exit) const {
  const bool was_killed = exit.signal() == SIGKILL || exit.code() == 128 + SIGKILL;
  if (memory_kill_.empty() && was_killed && !is_readable() &&
      CountMemoryKills(system_) != earlier_memory_kills_) {
    return "the kernel killed a process during the run, probably this one";
  }
  return memory_kill_;
}

}  // namespace jdbg::agent
