#include "client/debug/control/log_message.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace jdbg::debug {

LogMessage LogMessage::Parse(const std::string& message) {
  static const LazyRE2 kPiece = {R"(((?:[^{]|\{\{)*)\{([^{}][^}]*)\})", RE2::Latin1};
  const auto literal = [](const std::string& text) {
    return absl::StrReplaceAll(text, {{"{{", "{"}, {"}}", "}"}});
  };
  LogMessage parsed;
  re2::StringPiece rest(message);
  for (std::string before, expression; RE2::Consume(&rest, *kPiece, &before, &expression);) {
    parsed.texts.push_back(literal(before));
    parsed.expressions.push_back(expression);
  }
  parsed.texts.push_back(literal(std::string(rest)));
  return parsed;
}

std::string LogMessage::Format(const std::vector<std::string>& values) const {
  std::string line = texts.front();
  for (size_t i = 0; i < values.size(); ++i) absl::StrAppend(&line, values[i], texts[i + 1]);
  return line + "\n";
}

}  // namespace jdbg::debug
