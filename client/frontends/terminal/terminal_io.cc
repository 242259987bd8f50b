#include "client/frontends/terminal/terminal_io.h"

#include <cerrno>
#include <csignal>
#include <functional>
#include <utility>
#include <vector>

#include "base/fd.h"

namespace jdbg {
namespace {

constexpr size_t kMaxRepeatedInputBytes = size_t{64} << 20;
constexpr int kInterruptsToEnd = 3;

}  // namespace

std::unique_ptr<InputForwarder> ForwardInputTo(RemoteSession& session, std::string* record) {
  return std::make_unique<InputForwarder>(
      [&session] { return session.HasRoom(v1::STREAM_PROGRAM_INPUT); },
      [&session, record](absl::string_view data) {
        if (record != nullptr && record->size() <= kMaxRepeatedInputBytes)
          record->append(data.data(), data.size());
        if (data.empty()) return session.CloseInput(v1::STREAM_PROGRAM_INPUT);
        session.Send(v1::STREAM_PROGRAM_INPUT, data);
      },
      record != nullptr ? std::exchange(*record, "") : "");
}

TerminalIo::TerminalIo(Options options) : options_(std::move(options)) {
  if (options_.repeats && input_start_ < 0 && isatty(STDIN_FILENO) == 0) piped_input_.emplace();
}

int TerminalIo::Write(v1::Stream stream, absl::string_view data) {
  return WriteAll(stream == v1::STREAM_PROGRAM_ERRORS ? STDERR_FILENO : options_.output_fd, data)
             ? 0
             : errno;
}

void TerminalIo::PassKeys(bool passes) {
  keys_.reset();
  if (passes) keys_.emplace(KeyPassthrough::Signals::kOnBoard);
}

void TerminalIo::Connect(RemoteSession& session, bool catches_faults) {
  interrupts_ = 0;
  signals_.emplace(std::vector{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGWINCH},
                   std::bind_front(&TerminalIo::OnSignal, this, std::ref(session), catches_faults));
  input_ = ForwardInputTo(session, piped_input_ ? &*piped_input_ : nullptr);
}

bool TerminalIo::Disconnect() {
  input_.reset();
  signals_.reset();
  return was_cancelled_;
}

absl::Status TerminalIo::Rewind() {
  if (piped_input_ && piped_input_->size() > kMaxRepeatedInputBytes) {
    return absl::OutOfRangeError(
        "--repeat and check keep at most 64 MiB of piped input\nGive the input as a file, with <.");
  }
  if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
  return absl::OkStatus();
}

void TerminalIo::OnSignal(RemoteSession& session, bool catches_faults, int signal) {
  if (signal == SIGWINCH) return session.Resize(CurrentTerminalSize());
  if (signal == SIGQUIT && catches_faults) return session.Snapshot();
  const bool asks_to_stop = signal == SIGTERM || signal == SIGHUP || signal == SIGINT;
  was_cancelled_ |= asks_to_stop;
  if (!asks_to_stop || (signal == SIGINT && ++interrupts_ < kInterruptsToEnd)) {
    session.Signal(signal);
  } else {
    session.End();
  }
  if (asks_to_stop && options_.job) options_.job->Cancel(signal);
}

}  // namespace jdbg
