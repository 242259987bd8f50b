#include "client/debug/commands/highlight.h"

#include <re2/re2.h>

#include "re2/re2.h"

namespace jdbg::debug {

std::string HighlightSource(const std::string& line, const Painter& paint) {
  static const LazyRE2 kToken = {
      R"((//.*|/\*.*?(?:\*/|$)))"
      R"(|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\d[\w.']*))"
      R"(|((?:__\w+__|#\s*\w+|auto|bool|break|case|char|class|const|constexpr|continue|default)"
      R"(|delete|do|double|else|enum|false|float|for|if|inline|int|long|namespace|new|nullptr)"
      R"(|return|short|sizeof|static|struct|switch|template|true|typename|unsigned|using|void)"
      R"(|volatile|while)\b))"
      R"(|(\w+|.))",
      RE2::Latin1};
  re2::StringPiece rest(line);
  std::string painted;
  for (std::string comment, literal, keyword, other;
       RE2::Consume(&rest, *kToken, &comment, &literal, &keyword, &other);) {
    painted += paint(Style::kFaint, comment) + paint(Style::kMagenta, literal) +
               paint(Style::kCyan, keyword) + other;
  }
  return painted;
}

}  // namespace jdbg::debug
