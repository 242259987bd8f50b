#include "client/frontends/terminal/style.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/environment.h"

namespace jdbg {

bool IsCapableTerminal(int fd) { return isatty(fd) != 0 && GetEnv("TERM") != "dumb"; }

Painter Painter::For(int fd) {
  return Painter(IsCapableTerminal(fd) && GetEnv("NO_COLOR").empty());
}

std::string Painter::operator()(Style style, absl::string_view text) const {
  if (!enabled_ || text.empty()) return std::string(text);
  return absl::StrCat("\033[", static_cast<int>(style), "m", text, "\033[0m");
}

}  // namespace jdbg
