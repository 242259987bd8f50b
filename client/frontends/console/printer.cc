#include "client/frontends/console/printer.h"

#include <tuple>

#include "absl/strings/str_cat.h"

namespace jdbg::console {

void Printer::Show(absl::string_view text, absl::string_view painted) {
  Write(STDOUT_FILENO, text, painted);
}

void Printer::Warn(absl::string_view text) {
  Write(STDERR_FILENO, text, paint_errors_(Style::kYellow, text));
}

void Printer::Fail(const absl::Status& error) {
  Write(STDERR_FILENO, absl::StrCat(error.message(), "\n"),
        paint_errors_(Style::kRed, error.message()) + "\n");
}

void Printer::ShowProgramText(absl::string_view text, bool is_errors) {
  const std::lock_guard lock(mutex_);
  WriteToScreen(is_errors ? STDERR_FILENO : STDOUT_FILENO, text, text);
}

void Printer::StartLine() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(at_line_start_, true)) std::ignore = WriteAll(STDOUT_FILENO, "\n");
}

void Printer::SetLog(Fd file, bool redirect) {
  const std::lock_guard lock(mutex_);
  log_ = std::move(file);
  redirect_ = redirect;
}

void Printer::Write(int fd, absl::string_view text, absl::string_view painted) {
  const std::lock_guard lock(mutex_);
  if (log_.valid() && !WriteAll(log_.get(), text)) {
    const std::string error = absl::StrCat(ErrnoError("write the log").message(), "\n");
    log_.Close();
    WriteToScreen(STDERR_FILENO, error, error);
  }
  if (!log_.valid() || !redirect_) WriteToScreen(fd, text, painted);
}

void Printer::WriteToScreen(int fd, absl::string_view text, absl::string_view painted) {
  if (text.empty()) return;
  before_write_();
  std::ignore = WriteAll(fd, painted);
  at_line_start_ = text.back() == '\n';
}

}  // namespace jdbg::console
