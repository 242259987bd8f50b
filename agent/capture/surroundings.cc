#include "agent/capture/surroundings.h"

#include <unistd.h>

#include <deque>

#include "absl/strings/str_format.h"
#include "agent/faults/kernel_log.h"
#include "agent/faults/kernel_log_access.h"
#include "agent/probe/describe.h"
#include "base/text.h"
#include "re2/re2.h"

namespace jdbg::agent {
namespace {

constexpr size_t kKernelLinesKept = 200;
// A large dump takes as long.
constexpr double kRecentSeconds = 60;

bool IsRecent(const std::string& line, double seconds) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::strtod(line.c_str() + 1, nullptr) > static_cast<double>(now.tv_sec) - seconds;
}

}  // namespace

void AddKernelLog(const System& system, v1::Evidence& evidence) {
  static const LazyRE2 kRecord = {R"(\d+,\d+,(\d+),[^;]*;(.*))"};
  constexpr int kMaxReads = 100'000;
  const Fd log = OpenKernelLog(system);
  if (!log.valid()) return;
  std::deque<std::string> lines;
  std::array<char, 8192> buffer;
  for (int reads = 0; reads < kMaxReads; ++reads) {
    const ssize_t size = read(log.get(), buffer.data(), buffer.size());
    // EPIPE says that the oldest were overwritten.
    if (size < 0 && errno == EPIPE) continue;
    if (size <= 0) break;
    for (const std::string& record :
         SplitLines(Printable({buffer.data(), static_cast<size_t>(size)}))) {
      double microseconds = 0;
      if (std::string message; RE2::FullMatch(record, *kRecord, &microseconds, &message))
        lines.push_back(absl::StrFormat("[%12.6f] %s", microseconds / 1e6, message));
      if (lines.size() > kKernelLinesKept) lines.pop_front();
    }
  }
  *evidence.mutable_kernel_log() = {lines.begin(), lines.end()};
  evidence.clear_gpu_errors();
  constexpr int kMaxErrors = 10;
  for (const std::string& line : lines) {
    if (evidence.gpu_faulted() && evidence.gpu_errors_size() < kMaxErrors &&
        IsRecent(line, kRecentSeconds) && ReportsGpuFault(line))
      evidence.add_gpu_errors(line);
  }
}

void AddJournal(const System& system, const v1::Capture& capture, v1::Evidence& evidence) {
  constexpr size_t kMaxBytes = 64 << 10;
  if (capture.kind() == v1::Capture::NO_SYSTEMD) return;
  const absl::StatusOr<CommandResult> journal = system.Run(
      {"journalctl", "--quiet", "--no-pager", "--output=short-iso", "--lines=100",
       (capture.kind() == v1::Capture::USER ? "--user-unit=" : "--unit=") + capture.name()});
  if (!journal.ok() || journal->output.empty()) return;
  const std::string& text = journal->output;
  evidence.set_output(text.substr(text.size() - std::min(text.size(), kMaxBytes)));
}

void AddBoard(const System& system, v1::Evidence& evidence) {
  v1::DescribeRequest request;
  request.add_environment("PATH=/usr/sbin:/usr/bin:/sbin:/bin");
  request.set_identity(true);
  request.set_telemetry(true);
  *evidence.mutable_board() = DescribeBoard(system, request);
}

bool ShowsMemoryKill(const v1::Evidence& evidence) {
  constexpr double kSeconds = 10;
  return std::ranges::any_of(evidence.kernel_log(), [](const std::string& line) {
    return IsRecent(line, kSeconds) && RE2::PartialMatch(line, R"(Killed process \d+ )");
  });
}

}  // namespace jdbg::agent
