#ifndef JDBG_CLIENT_DEBUG_CONTROL_MESSAGE_LOOP_H_
#define JDBG_CLIENT_DEBUG_CONTROL_MESSAGE_LOOP_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace jdbg::debug {

// The one thread that owns a session's state, and the only way in for other threads.
//
// A task is a whole operation. Tasks run one after the other, and may wait. A message, such as a
// piece of the debugger's output, is handled at once, even while a task waits.
class MessageLoop {
 public:
  enum class OnPause { kGoesOn, kIsCancelled };

  // While it exists, the task can clean up although it has been cancelled.
  class Shield {
   public:
    explicit Shield(MessageLoop& loop) : loop_(loop) { ++loop_.shields_; }
    Shield(const Shield&) = delete;
    Shield& operator=(const Shield&) = delete;
    ~Shield() { --loop_.shields_; }

   private:
    MessageLoop& loop_;
  };

  // `on_cancel` is a message for when the task that runs has been cancelled.
  explicit MessageLoop(std::function<void()> on_cancel) : on_cancel_(std::move(on_cancel)) {}

  // From any thread.
  void Post(std::function<void()> message);
  absl::Status Call(std::function<absl::Status()> work, const std::stop_token& cancel,
                    OnPause on_pause);
  // Cancels the tasks that a pause cancels, and then posts the message.
  void PostPause(std::function<void()> message);
  // Makes each wait and each call fail, and Run return. Only the first call counts.
  void Close(const absl::Status& reason);
  bool is_closed() const { return !CheckOpen().ok(); }

  // On the loop's thread.
  // `settle` runs between tasks and after messages, and returns whether it has more to do.
  void Run(const std::function<bool()>& settle);
  // After Run, for the shutdown: waits work again, for this long or until Abort.
  void Reopen(absl::Duration time);
  void Abort(const absl::Status& reason);
  absl::Status WaitUntil(const std::function<bool()>& is_done,
                         absl::Duration timeout = absl::InfiniteDuration());
  // Handles the messages that are there.
  void Poll();
  absl::Status CheckMaySend() const;

 private:
  struct Task {
    std::function<absl::Status()> work;
    OnPause on_pause;
    bool is_cancelled = false;
    std::optional<absl::Status> result;
  };

  absl::Status CheckOpen() const;
  // With the mutex held.
  void Cancel(Task& task);
  void RunNextTask();

  const std::function<void()> on_cancel_;
  int shields_ = 0;
  absl::Time deadline_ = absl::InfiniteFuture();

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_result_;
  std::deque<std::function<void()>> messages_;
  std::deque<Task*> tasks_;
  Task* current_ = nullptr;
  // What calls fail with, and what waits fail with.
  absl::Status closed_;
  absl::Status stop_waiting_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_MESSAGE_LOOP_H_
