#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_TERMINAL_IO_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_TERMINAL_IO_H_

#include <unistd.h>

#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "client/frontends/terminal/input_forwarder.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/job/job.h"
#include "client/lib/run/program_io.h"
#include "client/lib/target/remote_session.h"

namespace jdbg {

// Sends all of jdbg's standard input to the session's program, for as long as the result exists.
// With `record`, it first sends what that holds, and adds all to it, up to just past a limit.
std::unique_ptr<InputForwarder> ForwardInputTo(RemoteSession& session,
                                               std::string* record = nullptr);

// Gives a program on the board jdbg's own streams, keys and signals.
class TerminalIo final : public ProgramIo {
 public:
  struct Options {
    int output_fd = STDOUT_FILENO;
    // Each run gets the same input, unless a person types it.
    bool repeats = false;
    // If set, a signal that asks jdbg to stop cancels this too.
    std::optional<Job> job;
  };

  explicit TerminalIo(Options options);

  int Write(v1::Stream stream, absl::string_view data) override;
  void PassKeys(bool passes) override;
  void Connect(RemoteSession& session, bool catches_faults) override;
  bool Disconnect() override;
  absl::Status Rewind() override;

 private:
  void OnSignal(RemoteSession& session, bool catches_faults, int signal);

  const Options options_;
  // Negative unless standard input is a file.
  const off_t input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  std::optional<std::string> piped_input_;
  int interrupts_ = 0;
  bool was_cancelled_ = false;
  std::optional<KeyPassthrough> keys_;
  std::optional<SignalWatcher> signals_;
  std::unique_ptr<InputForwarder> input_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_TERMINAL_IO_H_
