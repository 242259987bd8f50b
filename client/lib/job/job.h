#ifndef JDBG_CLIENT_LIB_JOB_JOB_H_
#define JDBG_CLIENT_LIB_JOB_JOB_H_

#include <csignal>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/subprocess.h"
#include "client/lib/job/style.h"

namespace jdbg {

using ProgressCallback = std::function<void(uint64_t done_bytes, uint64_t total_bytes)>;

// How a front end shows what a job reports. Each part is optional, and is called from any thread.
struct JobReporter {
  enum class Level { kInfo, kWarning };

  // jdbg's own words: a line, and perhaps a next step below it.
  std::function<void(Level, absl::string_view)> on_message;
  // A tool's output, or an explanation.
  std::function<void(absl::string_view)> on_output;
  ProgressCallback on_progress;
  // If set, tools write straight to this, so that a compiler sees the terminal.
  int tool_fd = kNullFd;
  Painter paint{false};
  // These two are set when a person is there to answer. ssh may then prompt too.
  std::function<bool(const std::string& question)> ask_yes_or_no;
  std::function<std::string(const std::string& prompt)> ask_password;
};

// One run of an operation: where its messages go, and how it is cancelled. Libraries report here
// and never print. Copies stand for the same job. Thread-safe.
class Job {
 public:
  explicit Job(JobReporter reporter = {}, std::stop_source stop = {});

  // Returns once the job's tools have been ended. Its calls and waits fail with Cancelled.
  void Cancel(int signal = SIGTERM) const;
  bool is_cancelled() const { return stop_token().stop_requested(); }
  absl::Status CheckCancelled() const;
  std::stop_token stop_token() const;
  // It can be read once the job is cancelled.
  int cancel_fd() const;
  // 128 plus the signal that cancelled it.
  int cancelled_exit_code() const;

  void Tell(absl::string_view message) const;
  void Warn(absl::string_view message) const;
  void ShowOutput(absl::string_view text) const;
  // Never empty.
  ProgressCallback progress() const;
  const JobReporter& reporter() const;

  // These run a tool that is ended, with all that it started, when the job is cancelled.
  // The first shows what the tool prints.
  absl::StatusOr<ExitStatus> RunTool(Command command) const;
  absl::StatusOr<CommandResult> CaptureTool(
      Command command, absl::Duration timeout = absl::InfiniteDuration()) const;

  // Takes an exclusive lock on the file. If it must wait, it says "waiting for `holder`".
  absl::StatusOr<Fd> Lock(const Path& file, absl::string_view holder) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_JOB_JOB_H_
