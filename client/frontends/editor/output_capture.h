#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_OUTPUT_CAPTURE_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_OUTPUT_CAPTURE_H_

#include <memory>
#include <mutex>
#include <thread>

#include "base/fd.h"
#include "client/frontends/editor/text_stream.h"

namespace jdbg::editor {

// While it exists, what this process and its children write to standard output and standard error
// becomes events: jdbg's messages and a compiler's. They read nothing from standard input.
class OutputCapture {
 public:
  static absl::StatusOr<std::unique_ptr<OutputCapture>> Start(EventSink sink);
  ~OutputCapture();

  // Returns once all that has been written so far has been passed on.
  void Drain();

 private:
  OutputCapture(Pipe pipe, const Fd& nothing, EventSink sink);

  const Fd saved_errors_;
  const Pipe pipe_;
  const Wakeup stop_;
  std::mutex mutex_;
  TextStream text_;
  std::jthread thread_;
};

// A private copy of a standard stream, for a protocol that is spoken on it.
Fd Duplicate(int fd);

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_OUTPUT_CAPTURE_H_
