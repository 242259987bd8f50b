#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_PRINTER_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_PRINTER_H_

#include <unistd.h>

#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include "base/fd.h"
#include "client/frontends/terminal/style.h"

namespace jdbg::console {

// Everything that the console shows goes through here, from any thread. Results go to standard
// output, and warnings and errors to standard error.
class Printer {
 public:
  // `before_write` runs ahead of each write, to move a prompt out of the way.
  explicit Printer(std::function<void()> before_write) : before_write_(std::move(before_write)) {}

  const Painter& paint() const { return paint_out_; }

  // `painted` is the same text with colour.
  void Show(absl::string_view text, absl::string_view painted);
  void Show(absl::string_view text) { Show(text, text); }
  void Warn(absl::string_view text);
  void Fail(const absl::Status& error);
  // Not part of the log.
  void ShowProgramText(absl::string_view text, bool is_errors);

  // Ends a line that was left open.
  void StartLine();

  // Copies the debugger's text to `file`, or with `redirect` sends it only there. A closed file
  // turns that off.
  void SetLog(Fd file, bool redirect);

 private:
  void Write(int fd, absl::string_view text, absl::string_view painted);
  void WriteToScreen(int fd, absl::string_view text, absl::string_view painted);

  const std::function<void()> before_write_;
  const Painter paint_out_ = Painter::For(STDOUT_FILENO);
  const Painter paint_errors_ = Painter::For(STDERR_FILENO);

  std::mutex mutex_;
  bool at_line_start_ = true;
  Fd log_;
  bool redirect_ = false;
};

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_PRINTER_H_
