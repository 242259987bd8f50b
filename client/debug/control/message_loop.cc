#include "client/debug/control/message_loop.h"

#include <algorithm>
#include <exception>

#include "base/clock.h"
#include "base/status.h"

namespace jdbg::debug {
namespace {

absl::Status CancelledTask() { return absl::CancelledError("It was cancelled."); }

}  // namespace

void MessageLoop::Post(std::function<void()> message) {
  const std::lock_guard lock(mutex_);
  messages_.push_back(std::move(message));
  has_work_.notify_one();
}

absl::Status MessageLoop::Call(std::function<absl::Status()> work, const std::stop_token& cancel,
                               OnPause on_pause) {
  if (cancel.stop_requested()) return CancelledTask();
  Task task{std::move(work), on_pause};
  const std::stop_callback on_stop(cancel, [&] {
    const std::lock_guard lock(mutex_);
    Cancel(task);
  });
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(closed_);
  if (!task.is_cancelled) tasks_.push_back(&task);
  has_work_.notify_one();
  has_result_.wait(lock, [&] { return task.result.has_value(); });
  return *task.result;
}

void MessageLoop::Cancel(Task& task) {
  if (std::exchange(task.is_cancelled, true) || task.result) return;
  if (&task == current_) {
    messages_.emplace_back([this] {
      // The task may have finished by now.
      std::unique_lock lock(mutex_);
      if (current_ == nullptr || !current_->is_cancelled) return;
      lock.unlock();
      on_cancel_();
    });
    has_work_.notify_one();
    return;
  }
  std::erase(tasks_, &task);
  task.result = CancelledTask();
  has_result_.notify_all();
}

void MessageLoop::PostPause(std::function<void()> message) {
  const std::lock_guard lock(mutex_);
  for (Task* task : std::deque(tasks_)) {
    if (task->on_pause == OnPause::kIsCancelled) Cancel(*task);
  }
  if (current_ != nullptr && current_->on_pause == OnPause::kIsCancelled)
    current_->is_cancelled = true;
  messages_.push_back(std::move(message));
  has_work_.notify_one();
}

void MessageLoop::Close(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  if (!closed_.ok()) return;
  closed_ = stop_waiting_ = reason;
  for (Task* task : std::exchange(tasks_, {})) task->result = closed_;
  has_work_.notify_one();
  has_result_.notify_all();
}

void MessageLoop::Reopen(absl::Duration time) {
  deadline_ = MonotonicNow() + time;
  const std::lock_guard lock(mutex_);
  stop_waiting_ = absl::OkStatus();
}

void MessageLoop::Abort(const absl::Status& reason) {
  Close(reason);
  const std::lock_guard lock(mutex_);
  stop_waiting_.Update(reason);
}

absl::Status MessageLoop::CheckOpen() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

absl::Status MessageLoop::CheckMaySend() const {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(stop_waiting_);
  return current_ != nullptr && current_->is_cancelled && shields_ == 0 ? CancelledTask()
                                                                        : absl::OkStatus();
}

void MessageLoop::Poll() {
  std::unique_lock lock(mutex_);
  const std::deque<std::function<void()>> messages = std::exchange(messages_, {});
  lock.unlock();
  for (const std::function<void()>& message : messages) message();
}

absl::Status MessageLoop::WaitUntil(const std::function<bool()>& is_done, absl::Duration timeout) {
  const absl::Time end = std::min(deadline_, MonotonicNow() + timeout);
  for (; !is_done(); Poll()) {
    std::unique_lock lock(mutex_);
    RETURN_IF_ERROR(stop_waiting_);
    const absl::Duration left = std::min(end - MonotonicNow(), absl::Hours(1));
    if (left <= absl::ZeroDuration())
      return absl::DeadlineExceededError("The debugger did not answer in time.");
    if (messages_.empty()) has_work_.wait_for(lock, absl::ToChronoNanoseconds(left));
  }
  return absl::OkStatus();
}

void MessageLoop::RunNextTask() {
  std::unique_lock lock(mutex_);
  if (tasks_.empty()) return;
  Task& task = *(current_ = tasks_.front());
  tasks_.pop_front();
  lock.unlock();
  absl::Status result;
  try {
    result = task.work();
  } catch (const std::exception& error) {
    result = absl::InternalError(error.what());
  }
  lock.lock();
  current_ = nullptr;
  task.result = result;
  has_result_.notify_all();
}

void MessageLoop::Run(const std::function<bool()>& settle) {
  while (!is_closed()) {
    Poll();
    settle();
    RunNextTask();
    if (settle()) continue;
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [this] { return !messages_.empty() || !tasks_.empty() || !closed_.ok(); });
  }
}

}  // namespace jdbg::debug
