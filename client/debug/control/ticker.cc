#include "client/debug/control/ticker.h"

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace jdbg::debug {

Ticker::Ticker(MessageLoop& loop, std::function<void()> on_tick)
    : thread_([&loop, on_tick = std::move(on_tick)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any timer;
        const auto is_posted = std::make_shared<std::atomic<bool>>();
        const auto is_over = [&] { return stop.stop_requested(); };
        while (!timer.wait_for(lock, stop, std::chrono::milliseconds(250), is_over)) {
          if (is_posted->exchange(true)) continue;
          loop.Post([is_posted, on_tick] {
            on_tick();
            *is_posted = false;
          });
        }
      }) {}

}  // namespace jdbg::debug
