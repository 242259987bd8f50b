#include "client/frontends/editor/output_capture.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"

namespace jdbg::editor {

Fd Duplicate(int fd) { return Fd(fcntl(fd, F_DUPFD_CLOEXEC, 0)); }

absl::StatusOr<std::unique_ptr<OutputCapture>> OutputCapture::Start(EventSink sink) {
  ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
  ASSIGN_OR_RETURN(const Fd nothing, OpenFile("/dev/null", O_RDONLY));
  return std::unique_ptr<OutputCapture>(
      new OutputCapture(std::move(pipe), nothing, std::move(sink)));
}

OutputCapture::OutputCapture(Pipe pipe, const Fd& nothing, EventSink sink)
    : saved_errors_(Duplicate(STDERR_FILENO)),
      pipe_(std::move(pipe)),
      text_(v1::DebugEvent::Output::JDBG, std::move(sink)) {
  dup2(nothing.get(), STDIN_FILENO);
  dup2(pipe_.write.get(), STDOUT_FILENO);
  dup2(pipe_.write.get(), STDERR_FILENO);
  thread_ = std::jthread([this] {
    while (WaitReadable({stop_.fd(), pipe_.read.get()}) != stop_.fd()) Drain();
  });
}

OutputCapture::~OutputCapture() {
  dup2(saved_errors_.get(), STDOUT_FILENO);
  dup2(saved_errors_.get(), STDERR_FILENO);
  stop_.Raise();
}

void OutputCapture::Drain() {
  const std::lock_guard lock(mutex_);
  while (WaitReadable({pipe_.read.get()}, absl::ZeroDuration())) {
    text_.Add(ReadSome(pipe_.read.get()).value_or(""));
  }
}

}  // namespace jdbg::editor
