#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_TEXT_STREAM_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_TEXT_STREAM_H_

#include <functional>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::editor {

// Called from any thread. It may wait for a slow reader, until the token says to stop.
using EventSink = std::function<void(v1::DebugEvent, const std::stop_token&)>;

// Turns the bytes of one source into output events. For one thread at a time.
class TextStream {
 public:
  TextStream(v1::DebugEvent::Output::Source source, EventSink sink)
      : source_(source), sink_(std::move(sink)) {}

  // Holds back a last character that is not whole yet, and undoes a terminal's CR LF.
  void Add(absl::string_view bytes, const std::stop_token& stop = {});
  void Flush(const std::stop_token& stop = {});

 private:
  void Send(size_t size, const std::stop_token& stop);

  const v1::DebugEvent::Output::Source source_;
  const EventSink sink_;
  std::string held_;
};

v1::DebugEvent OutputEvent(v1::DebugEvent::Output::Source source, absl::string_view text);

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_TEXT_STREAM_H_
