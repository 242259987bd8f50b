#include "tests/support/terminal.h"

#include <pty.h>
#include <re2/re2.h>

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace jdbg::test {
namespace {

// On a busy machine, gdb takes most of a minute to start on the virtual board.
constexpr absl::Duration kTimeout = absl::Seconds(180);

}  // namespace

Terminal::Terminal(Command command) {
  int master = -1;
  int slave = -1;
  if (openpty(&master, &slave, nullptr, nullptr, nullptr) != 0)
    throw std::runtime_error("no terminal");
  master_ = Fd(master);
  slave_ = Fd(slave);
  Resize(30, 100);
  command.fds = {slave, slave, slave};
  command.isolation = Isolation::kSessionWithTerminal;
  process_.emplace(Subprocess::Start(command).value());
}

void Terminal::Type(const std::string& keys) const {
  if (!WriteAll(master_.get(), keys)) throw std::runtime_error("cannot type");
}

void Terminal::Resize(int rows, int columns) const {
  const winsize size{.ws_row = static_cast<uint16_t>(rows),
                     .ws_col = static_cast<uint16_t>(columns)};
  ioctl(master_.get(), TIOCSWINSZ, &size);
}

void Terminal::ReadMore() {
  if (WaitReadable({master_.get()}, absl::Milliseconds(20)))
    raw_output_ += ReadSome(master_.get()).value_or("");
}

std::string Terminal::Expect(const std::string& pattern) {
  const RE2 expression(pattern);
  const absl::Time deadline = absl::Now() + kTimeout;
  for (;; ReadMore()) {
    std::string text = raw_output_;
    RE2::GlobalReplace(&text, R"(\r|\x1b(\[[0-9;]*[A-Za-z]|\[[0-9;]*$|$))", "");
    re2::StringPiece groups[2];
    if (expression.Match(text, matched_up_to_, text.size(), RE2::UNANCHORED, groups, 2)) {
      matched_up_to_ = groups[0].end() - text.data();
      return groups[1].as_string();
    }
    if (absl::Now() > deadline)
      throw std::runtime_error(absl::StrCat("expected /", pattern, "/ at the end of:\n", text));
  }
}

ExitStatus Terminal::Wait() {
  const absl::Time deadline = absl::Now() + kTimeout;
  while (!process_->WaitFor(absl::ZeroDuration())) {
    if (absl::Now() > deadline) throw std::runtime_error("still running after:\n" + raw_output_);
    ReadMore();
  }
  ReadMore();
  return process_->Wait();
}

bool Terminal::IsInLineMode() const {
  termios modes{};
  tcgetattr(slave_.get(), &modes);
  return (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
}

}  // namespace jdbg::test
