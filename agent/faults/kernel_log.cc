#include "agent/faults/kernel_log.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <array>

#include "absl/strings/str_format.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr size_t kMaxLogBytes = 1 << 20;
constexpr int kMaxGpuErrors = 10;

bool ReportsGpuFault(const std::string& message, pid_t program) {
  // A Jetson's driver names no process. But the program had the board's lease.
  static const LazyRE2 kTegra = {R"((?i)(nvgpu|g[kmpva]\d\d[ab]).*(mmu.?fault|sm.?exception))"};
  // Only these two name the owner of what faulted. Xid 13 names whoever ran at the time.
  static const LazyRE2 kCard = {R"(NVRM: Xid .*: (?:31|43), pid=(\d+))"};
  pid_t named = 0;
  return RE2::PartialMatch(message, *kTegra) ||
         (RE2::PartialMatch(message, *kCard, &named) && named == program);
}

}  // namespace

KernelLog::KernelLog(const System& system)
    : file_(OpenFile(system.At("/dev/kmsg"), O_RDONLY | O_NONBLOCK).value_or(Fd())) {
  lseek(file_.get(), 0, SEEK_END);
}

void KernelLog::AddTo(v1::Evidence& evidence, pid_t program) const {
  std::string records;
  for (std::array<char, 8192> record{}; records.size() < kMaxLogBytes;) {
    const ssize_t size = read(file_.get(), record.data(), record.size());
    // EPIPE says that the oldest were overwritten.
    if (size < 0 && errno == EPIPE) continue;
    if (size <= 0) break;
    records.append(record.data(), size);
  }
  static const LazyRE2 kRecord = {R"(\d+,\d+,(\d+),[^;]*;(.*))"};
  for (const std::string& record : SplitLines(Printable(records))) {
    double microseconds = 0;
    std::string message;
    if (!RE2::FullMatch(record, *kRecord, &microseconds, &message)) continue;
    const std::string line = absl::StrFormat("[%12.6f] %s", microseconds / 1e6, message);
    evidence.add_kernel_log(line);
    if (evidence.gpu_errors_size() < kMaxGpuErrors && ReportsGpuFault(message, program))
      evidence.add_gpu_errors(line);
  }
}

}  // namespace jdbg::agent
