#include "client/lib/mi/record.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace jdbg::mi {

const Value& Value::operator[](absl::string_view item_name) const {
  for (const Value& item : items) {
    if (item.name == item_name) return item;
  }
  static const Value* const kMissing = new Value;
  return *kMissing;
}

std::optional<int> Value::AsInt() const {
  int number = 0;
  return absl::SimpleAtoi(text, &number) ? std::optional(number) : std::nullopt;
}

std::string Quote(absl::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&quoted, "\\%03o", c);
    } else {
      quoted += static_cast<char>(c);
    }
  }
  return quoted + '"';
}

std::string EvaluationRequest(absl::string_view expression) {
  return "-data-evaluate-expression " + Quote(expression);
}

std::string ConsoleRequest(absl::string_view command) {
  return "-interpreter-exec console " + Quote(command);
}

}  // namespace jdbg::mi
