#include "client/frontends/editor/job_events.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::editor {
namespace {

class JobEvents {
 public:
  JobEvents(const EventSink& sink, std::stop_token stop)
      : sink_(sink), stop_(std::move(stop)), output_(v1::DebugEvent::Output::JDBG, sink) {
    at_once_.request_stop();
  }

  // A session's thread may have a message, so these few never wait for the reader.
  void OnMessage(JobReporter::Level level, absl::string_view message) {
    const std::string text =
        absl::StrCat(level == JobReporter::Level::kWarning ? "jdbg: warning: " : "jdbg: ",
                     absl::StrReplaceAll(message, {{"\n", "\n  "}}), "\n");
    sink_(OutputEvent(v1::DebugEvent::Output::JDBG, text), at_once_.get_token());
  }

  void OnOutput(absl::string_view text) {
    const std::lock_guard lock(mutex_);
    output_.Add(text, stop_);
  }

  void OnProgress(uint64_t done, uint64_t total) {
    const std::lock_guard lock(mutex_);
    if (total == 0 || (done < total && MonotonicNow() - last_progress_ < absl::Milliseconds(100)))
      return;
    last_progress_ = MonotonicNow();
    v1::DebugEvent event;
    event.mutable_progress()->set_done_bytes(done);
    event.mutable_progress()->set_total_bytes(total);
    sink_(std::move(event), at_once_.get_token());
  }

 private:
  const EventSink sink_;
  const std::stop_token stop_;
  std::stop_source at_once_;
  std::mutex mutex_;
  TextStream output_;
  absl::Time last_progress_ = absl::InfinitePast();
};

}  // namespace

Job MakeJobWithEvents(const EventSink& sink, const std::stop_source& stop) {
  const auto events = std::make_shared<JobEvents>(sink, stop.get_token());
  return Job({.on_message = std::bind_front(&JobEvents::OnMessage, events),
              .on_output = std::bind_front(&JobEvents::OnOutput, events),
              .on_progress = std::bind_front(&JobEvents::OnProgress, events)},
             stop);
}

}  // namespace jdbg::editor
