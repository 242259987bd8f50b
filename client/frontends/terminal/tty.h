#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_TTY_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_TTY_H_

#include <termios.h>

#include <string>

#include "client/lib/job/style.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg {

// Of the terminal on standard output; 24 by 80 when that is unknown.
v1::TerminalSize CurrentTerminalSize();

// Asks on standard error, and reads the answer. Anything but yes is no.
bool AskYesOrNo(const std::string& question);

// While it exists, standard input delivers each key at once and unechoed, for a terminal on the
// board to edit and echo. It does nothing when standard input is no terminal.
class KeyPassthrough {
 public:
  enum class Signals {
    kHere,     // Ctrl-C still signals jdbg.
    kOnBoard,  // Every key is just a byte.
  };

  explicit KeyPassthrough(Signals signals);
  KeyPassthrough(const KeyPassthrough&) = delete;
  KeyPassthrough& operator=(const KeyPassthrough&) = delete;
  ~KeyPassthrough();

 private:
  termios saved_{};
  bool is_terminal_;
};

// It can show colour and move its cursor.
bool IsCapableTerminal(int fd);
Painter PainterFor(int fd);
// Standard input and output both are.
bool IsAtTerminal();

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_TTY_H_
