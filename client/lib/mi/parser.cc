#include "client/lib/mi/parser.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace jdbg::mi {
namespace {

// gdb nests under ten deep. The bound keeps stray text from exhausting the stack.
constexpr int kMaxDepth = 64;

std::optional<Record::Kind> KindOf(char mark) {
  switch (mark) {
    case '^':
      return Record::Kind::kResult;
    case '*':
      return Record::Kind::kExec;
    case '+':
      return Record::Kind::kStatus;
    case '=':
      return Record::Kind::kNotify;
    case '~':
      return Record::Kind::kConsole;
    case '@':
      return Record::Kind::kTarget;
    case '&':
      return Record::Kind::kLog;
    default:
      return std::nullopt;
  }
}

// Each Parse method consumes what it names, and returns false if the text is something else.
class Parser {
 public:
  explicit Parser(absl::string_view line) : rest_(line) {}

  bool ParseRecord(Record& record) {
    if (uint64_t token = 0; absl::SimpleAtoi(TakeWhile(absl::ascii_isdigit), &token)) {
      record.token = token;
    }
    const std::optional<Record::Kind> kind = rest_.empty() ? std::nullopt : KindOf(Take());
    if (!kind) return false;
    record.kind = *kind;
    if (kind == Record::Kind::kConsole || kind == Record::Kind::kTarget ||
        kind == Record::Kind::kLog) {
      return ParseString(record.text) && rest_.empty();
    }
    record.name = std::string(TakeWhile(IsNamePart));
    while (Skip(',')) {
      if (!ParseItem(record.results.items.emplace_back(), 0)) return false;
    }
    return !record.name.empty() && rest_.empty();
  }

 private:
  static bool IsNamePart(unsigned char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; }
  static bool IsOctal(unsigned char c) { return c >= '0' && c <= '7'; }

  char Take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  bool Skip(char c) { return absl::ConsumePrefix(&rest_, absl::string_view(&c, 1)); }

  absl::string_view TakeWhile(bool (*matches)(unsigned char), size_t limit = SIZE_MAX) {
    size_t length = 0;
    while (length < rest_.size() && length < limit && matches(rest_[length])) ++length;
    const absl::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  // The name is optional everywhere. Before MI 3, gdb lists a breakpoint's locations as bare tuples
  // after it, and its commands as bare strings in a tuple.
  bool ParseItem(Value& value, int depth) {
    value.name = std::string(TakeWhile(IsNamePart));
    if (depth > kMaxDepth || (!value.name.empty() && !Skip('='))) return false;
    if (Skip('{')) return ParseItems(value, '}', depth);
    if (Skip('[')) return ParseItems(value, ']', depth);
    return ParseString(value.text);
  }

  bool ParseItems(Value& value, char closer, int depth) {
    if (Skip(closer)) return true;
    do {
      if (!ParseItem(value.items.emplace_back(), depth + 1)) return false;
    } while (Skip(','));
    return Skip(closer);
  }

  bool ParseString(std::string& text) {
    if (!Skip('"')) return false;
    while (!rest_.empty()) {
      const char c = Take();
      if (c == '"') return true;
      text += c == '\\' && !rest_.empty() ? TakeEscape() : c;
    }
    return false;
  }

  char TakeEscape() {
    // An octal escape is one byte, even within a UTF-8 character.
    if (const absl::string_view digits = TakeWhile(IsOctal, 3); !digits.empty()) {
      int byte = 0;
      for (char digit : digits) byte = byte * 8 + (digit - '0');
      return static_cast<char>(byte);
    }
    constexpr absl::string_view kLetters = "abefnrtv";
    constexpr absl::string_view kMeanings = "\a\b\033\f\n\r\t\v";
    const char c = Take();
    const size_t index = kLetters.find(c);
    return index == absl::string_view::npos ? c : kMeanings[index];
  }

  absl::string_view rest_;
};

}  // namespace

Record ParseLine(absl::string_view line) {
  const absl::string_view trimmed = absl::StripTrailingAsciiWhitespace(line);
  if (trimmed == "(gdb)") return {.kind = Record::Kind::kPrompt};
  if (Record record; Parser(trimmed).ParseRecord(record)) return record;
  return {.kind = Record::Kind::kRaw, .text = absl::StrCat(line, "\n")};
}

}  // namespace jdbg::mi
