#include "client/lib/job/style.h"

#include "absl/strings/str_cat.h"

namespace jdbg {

std::string Painter::operator()(Style style, absl::string_view text) const {
  if (!enabled_ || text.empty()) return std::string(text);
  return absl::StrCat("\033[", static_cast<int>(style), "m", text, "\033[0m");
}

}  // namespace jdbg
