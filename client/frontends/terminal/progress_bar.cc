#include "client/frontends/terminal/progress_bar.h"

#include <unistd.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "client/frontends/terminal/tty.h"

namespace jdbg {
namespace {

constexpr const char* kEraseLine = "\r\033[K";
constexpr uint64_t kWidth = 24;

class ProgressBar {
 public:
  ~ProgressBar() { Erase(); }

  void Update(uint64_t done, uint64_t total) {
    const std::lock_guard lock(mutex_);
    if (done >= total) return Erase();
    const absl::Time now = MonotonicNow();
    if (drawn_ && now - *drawn_ < absl::Milliseconds(100)) return;
    if (!drawn_) started_ = now;
    drawn_ = now;
    const uint64_t filled = kWidth * done / total;
    std::string line = absl::StrFormat("%s[%s%s] %2d%%  %s of %s", kEraseLine,
                                       std::string(filled, '#'), std::string(kWidth - filled, '.'),
                                       100 * done / total, FormatBytes(done), FormatBytes(total));
    // Buffers make the first second look faster than the link is.
    if (const int64_t elapsed = absl::ToInt64Milliseconds(now - started_); elapsed > 1000) {
      absl::StrAppendFormat(&line, "  %s/s", FormatBytes(done * 1000 / elapsed));
    }
    std::ignore = WriteAll(STDERR_FILENO, line);
  }

 private:
  void Erase() {
    if (drawn_) std::ignore = WriteAll(STDERR_FILENO, kEraseLine);
    drawn_.reset();
  }

  std::mutex mutex_;
  absl::Time started_;
  std::optional<absl::Time> drawn_;
};

}  // namespace

std::function<void(uint64_t, uint64_t)> ShowProgress() {
  if (!IsCapableTerminal(STDERR_FILENO)) return [](uint64_t, uint64_t) {};
  return std::bind_front(&ProgressBar::Update, std::make_shared<ProgressBar>());
}

}  // namespace jdbg
