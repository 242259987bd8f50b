#ifndef JDBG_BASE_LOG_H_
#define JDBG_BASE_LOG_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/environment.h"
#include "base/files.h"

// The log of -v and JDBG_LOG, and the agent's. It is off until it has a destination, and hides
// secrets. Thread-safe.

namespace jdbg {

// The topics. Replay reads the last five.
inline constexpr absl::string_view kLogProcess = "process";
inline constexpr absl::string_view kLogCall = "call";
inline constexpr absl::string_view kLogMessage = "message";
inline constexpr absl::string_view kLogSession = "session";
inline constexpr absl::string_view kLogCommand = "command";
inline constexpr absl::string_view kLogToDebugger = "mi>";
inline constexpr absl::string_view kLogFromDebugger = "mi<";
inline constexpr absl::string_view kLogInterrupt = "mi!";

// Each adds a destination. Several processes may append to one file. With `max_bytes`, a full file
// becomes FILE.1, and replaces the one before.
void LogToDescriptor(int fd);
absl::Status LogToFile(const Path& file, uint64_t max_bytes = 0);

bool IsLogging();
// Writes "TIME PID TOPIC LINE" for each line of `text`.
void Log(absl::string_view topic, absl::string_view text);

// For a call that began at the monotonic time `start`.
void LogCall(absl::string_view name, absl::Time start, const absl::Status& outcome);

// The secrets of this process's own environment are always hidden. These add more.
void HideFromLog(const Environment& environment);
void HideFromLog(const std::vector<std::string>& words);

// Keeps a file that a replay will need beside the log, if the log is a file.
void AttachToLog(const std::string& name, absl::string_view bytes);
Path LogAttachmentPath(const Path& log, const std::string& name);

}  // namespace jdbg

#endif  // JDBG_BASE_LOG_H_
