#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_STYLE_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_STYLE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace jdbg {

// The values are the terminal's own codes.
enum class Style {
  kBold = 1,
  kFaint = 2,
  kRed = 31,
  kGreen = 32,
  kYellow = 33,
  kMagenta = 35,
  kCyan = 36,
};

// Colours text for one destination, or leaves it plain.
class Painter {
 public:
  explicit Painter(bool enabled) : enabled_(enabled) {}

  // Enabled for a terminal that can show colour, unless the user has set NO_COLOR.
  static Painter For(int fd);

  bool enabled() const { return enabled_; }
  std::string operator()(Style style, absl::string_view text) const;

 private:
  bool enabled_;
};

// Whether `fd` is a terminal that understands escape sequences.
bool IsCapableTerminal(int fd);

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_STYLE_H_
