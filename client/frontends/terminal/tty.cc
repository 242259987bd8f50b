#include "client/frontends/terminal/tty.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

#include "absl/strings/ascii.h"
#include "base/environment.h"

namespace jdbg {

v1::TerminalSize CurrentTerminalSize() {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  v1::TerminalSize size;
  size.set_rows(window.ws_row > 0 ? window.ws_row : 24);
  size.set_columns(window.ws_col > 0 ? window.ws_col : 80);
  return size;
}

bool AskYesOrNo(const std::string& question) {
  std::cerr << question << " [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  answer = absl::AsciiStrToLower(absl::StripAsciiWhitespace(answer));
  return answer == "y" || answer == "yes";
}

KeyPassthrough::KeyPassthrough(Signals signals)
    : is_terminal_(tcgetattr(STDIN_FILENO, &saved_) == 0) {
  if (!is_terminal_) return;
  termios modes = saved_;
  if (signals == Signals::kOnBoard) cfmakeraw(&modes);
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  modes.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSADRAIN, &modes);
}

KeyPassthrough::~KeyPassthrough() {
  if (is_terminal_) tcsetattr(STDIN_FILENO, TCSADRAIN, &saved_);
}

bool IsCapableTerminal(int fd) { return isatty(fd) != 0 && GetEnv("TERM") != "dumb"; }

Painter PainterFor(int fd) { return Painter(IsCapableTerminal(fd) && GetEnv("NO_COLOR").empty()); }

bool IsAtTerminal() { return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0; }

}  // namespace jdbg
