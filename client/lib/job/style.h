#ifndef JDBG_CLIENT_LIB_JOB_STYLE_H_
#define JDBG_CLIENT_LIB_JOB_STYLE_H_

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

  bool enabled() const { return enabled_; }
  std::string operator()(Style style, absl::string_view text) const;

 private:
  bool enabled_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_JOB_STYLE_H_
