#include "client/frontends/terminal/messages.h"

#include <unistd.h>

#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/fd.h"
#include "client/frontends/terminal/style.h"

namespace jdbg {
namespace {

void Print(Style style, absl::string_view label, absl::string_view message) {
  std::ignore =
      WriteAll(STDERR_FILENO, absl::StrCat(Painter::For(STDERR_FILENO)(style, label), " ",
                                           absl::StrReplaceAll(message, {{"\n", "\n  "}}), "\n"));
}

}  // namespace

void Tell(absl::string_view message) { Print(Style::kBold, "jdbg:", message); }

void Warn(absl::string_view message) { Print(Style::kYellow, "jdbg: warning:", message); }

void ReportError(const absl::Status& error) { Print(Style::kRed, "jdbg: error:", error.message()); }

}  // namespace jdbg
