#include "base/log.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <mutex>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/secrets.h"
#include "base/status.h"
#include "re2/re2.h"

namespace jdbg {
namespace {

std::atomic<bool> is_logging = false;

struct LogState {
  std::mutex mutex;
  Secrets secrets{{CurrentEnvironment()}};
  int descriptor = -1;
  Fd file;
  Path path;
  uint64_t max_bytes = 0;
};

// Never destroyed, since a thread may log while the process exits.
LogState& TheLog() {
  static auto* const kState = new LogState;
  return *kState;
}

absl::Status OpenLogFile(LogState& log) {
  log.file = Fd(open(log.path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  return log.file.valid() ? absl::OkStatus() : ErrnoError("write " + log.path.string());
}

void AppendToLogFile(LogState& log, const std::string& lines) {
  const off_t size = lseek(log.file.get(), 0, SEEK_END);
  if (log.max_bytes != 0 && size > 0 &&
      static_cast<uint64_t>(size) + lines.size() > log.max_bytes) {
    rename(log.path.c_str(), (log.path.string() + ".1").c_str());
    OpenLogFile(log).IgnoreError();
  }
  // A full disk must not stop the work that is being logged.
  std::ignore = WriteAll(log.file.get(), lines);
}

}  // namespace

void LogToDescriptor(int fd) {
  const std::lock_guard lock(TheLog().mutex);
  TheLog().descriptor = fd;
  is_logging = true;
}

absl::Status LogToFile(const Path& file, uint64_t max_bytes) {
  LogState& log = TheLog();
  const std::lock_guard lock(log.mutex);
  log.path = file;
  log.max_bytes = max_bytes;
  RETURN_IF_ERROR(OpenLogFile(log));
  is_logging = true;
  return absl::OkStatus();
}

bool IsLogging() { return is_logging; }

void Log(absl::string_view topic, absl::string_view text) {
  static const LazyRE2 kControl = {R"([\x00-\x08\x0b-\x1f\x7f])", RE2::Latin1};
  if (!is_logging) return;
  LogState& log = TheLog();
  const std::lock_guard lock(log.mutex);
  const std::string start =
      absl::StrCat(absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ ", absl::Now(), absl::UTCTimeZone()),
                   getpid(), " ", topic, " ");
  std::string lines;
  for (const absl::string_view line :
       absl::StrSplit(log.secrets.Hide(absl::StripSuffix(text, "\n")), '\n')) {
    absl::StrAppend(&lines, start, line, "\n");
  }
  RE2::GlobalReplace(&lines, *kControl, "?");
  if (log.descriptor >= 0) std::ignore = WriteAll(log.descriptor, lines);
  if (log.file.valid()) AppendToLogFile(log, lines);
}

void LogCall(absl::string_view name, absl::Time start, const absl::Status& outcome) {
  if (!is_logging) return;
  Log(kLogCall, absl::StrCat(name, ": ", outcome.ToString(), " (",
                             absl::ToInt64Milliseconds(MonotonicNow() - start), " ms)"));
}

void HideFromLog(const Environment& environment) {
  if (!is_logging) return;
  const std::lock_guard lock(TheLog().mutex);
  TheLog().secrets.AddFromEnvironment(environment);
}

void HideFromLog(const std::vector<std::string>& words) {
  if (!is_logging) return;
  const std::lock_guard lock(TheLog().mutex);
  TheLog().secrets.AddFromWords(words);
}

void AttachToLog(const std::string& name, absl::string_view bytes) {
  if (!is_logging) return;
  const std::lock_guard lock(TheLog().mutex);
  if (!IsFile(TheLog().path)) return;
  const Path file = LogAttachmentPath(TheLog().path, name);
  MakeFolders(file.parent_path(), S_IRWXU).IgnoreError();
  ReplaceFile(file, bytes).IgnoreError();
}

Path LogAttachmentPath(const Path& log, const std::string& name) {
  return Path(log.string() + ".files") / absl::BytesToHexString(DigestOf(name));
}

}  // namespace jdbg
