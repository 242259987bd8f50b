#include "client/debug/inspect/expressions.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

class AccessScanner {
 public:
  AccessScanner(const std::string& text, const AccessReplacer& replace)
      : rest_(text), replace_(replace) {}

  absl::StatusOr<std::string> Scan() {
    std::string text = Sequence();
    // Brackets that close nothing.
    while (!rest_.empty()) {
      text += TakeOne();
      text += Sequence();
    }
    RETURN_IF_ERROR(status_);
    return text;
  }

 private:
  static constexpr int kMaxDepth = 64;

  std::string Take(const LazyRE2& pattern) {
    const re2::StringPiece before = rest_;
    RE2::Consume(&rest_, *pattern);
    return {before.data(), before.size() - rest_.size()};
  }

  std::string TakeOne() {
    static const LazyRE2 kAny = {"(?s).", RE2::Latin1};
    return Take(kAny);
  }

  std::string Replace(const std::string& access, bool is_step) {
    if (!status_.ok()) return access;
    const absl::StatusOr<std::string> replaced = replace_(access, is_step);
    status_ = replaced.status();
    return replaced.value_or(access);
  }

  // Operands and the operators between them, up to a closing bracket.
  std::string Sequence() {
    static const LazyRE2 kOperator = {R"(\s*(?:&&|[^\s\w$'"()\[\]])?)", RE2::Latin1};
    std::string text;
    while (!rest_.empty() && rest_[0] != ')' && rest_[0] != ']') {
      const size_t before = rest_.size();
      text += Unary();
      text += Take(kOperator);
      if (rest_.size() == before) text += TakeOne();
    }
    return text;
  }

  std::string Group() {
    std::string text = TakeOne();
    if (++depth_ < kMaxDepth) text += Sequence();
    --depth_;
    return text + TakeOne();
  }

  std::string Unary() {
    static const LazyRE2 kPrefix = {R"((?:\s|[-+!~&]|sizeof\b)*)"};
    static const LazyRE2 kCast = {
        R"(\([\w\s:<>,@]+\*(?:\s|\*|const)*\)|\((?:\s|const|(?:un)?signed|char|short|int|long|float|double|bool|size_t)+\))"};
    static const LazyRE2 kTakesPlace = {R"((?:&|sizeof)\s*$)"};
    const std::string prefix = Take(kPrefix);
    const bool is_read = !RE2::PartialMatch(prefix, *kTakesPlace);
    const bool is_star = rest_.starts_with("*");
    std::string head;
    if (depth_ < kMaxDepth) head = is_star ? TakeOne() : Take(kCast);
    if (head.empty()) return prefix + Postfix(is_read);
    ++depth_;
    const std::string operand = Unary();
    --depth_;
    return prefix + (is_star && is_read && !operand.empty() ? Replace(head + operand, false)
                                                            : head + operand);
  }

  std::string Postfix(bool is_read) {
    static const LazyRE2 kLiteral = {R"("(?:\\.|[^"\\])*"|\.?\d[\w.]*)", RE2::Latin1};
    static const LazyRE2 kName = {R"((?:[\w$\x80-\xff]|::|'(?:\\.|[^'\\])*')+)", RE2::Latin1};
    static const LazyRE2 kMember = {R"(\s*(?:\.|->)\s*[A-Za-z_]\w*)"};
    static const LazyRE2 kBracket = {R"(\s*[\[(])"};
    static const LazyRE2 kCount = {R"((?:\+\+|--)?)"};
    if (std::string literal = Take(kLiteral); !literal.empty()) return literal;
    std::string text = rest_.starts_with("(") ? Group() : Take(kName);
    bool is_access = false;
    while (!text.empty()) {
      std::string next = Take(kMember);
      if (re2::StringPiece ahead = rest_; next.empty() && RE2::Consume(&ahead, *kBracket)) {
        rest_.remove_prefix(rest_.size() - ahead.size() - 1);
        next = Group();
      }
      if (next.empty()) break;
      const bool is_call = next.starts_with('(');
      if (is_access && !is_call) text = Replace(text, true);
      text += next;
      is_access = !is_call;
    }
    if (is_access && is_read) text = Replace(text, false);
    return text + Take(kCount);
  }

  re2::StringPiece rest_;
  const AccessReplacer& replace_;
  absl::Status status_;
  int depth_ = 0;
};

}  // namespace

std::string AsOperand(const std::string& expression) {
  static const LazyRE2 kPlain = {R"((?:[\w.]|\[\d+\])+)"};
  return RE2::FullMatch(expression, *kPlain) ? expression : absl::StrCat("(", expression, ")");
}

bool HasSideEffect(const std::string& expression) {
  static const LazyRE2 kPure = {
      R"('[^']+'|"(?:\\.|[^"\\])*"|\$_element\(|\b(?:sizeof|typeof)\s*\(|[\w>]\s*\*[\s*]*\)\s*\()"};
  static const LazyRE2 kSideEffect = {R"(\+\+|--|(?:^|[^=!<>]|<<|>>)=(?:[^=]|$)|[\w\])]\s*\()",
                                      RE2::Latin1};
  std::string text = expression;
  RE2::GlobalReplace(&text, *kPure, " ? ");
  return RE2::PartialMatch(text, *kSideEffect);
}

absl::StatusOr<std::string> ReplaceAccesses(const std::string& expression,
                                            const AccessReplacer& replace) {
  return AccessScanner(expression, replace).Scan();
}

std::string WithoutScope(const std::string& type) {
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < type.size(); ++i) {
    depth += static_cast<int>(type[i] == '<' || type[i] == '(');
    depth -= static_cast<int>(type[i] == '>' || type[i] == ')');
    if (depth == 0 && type.compare(i, 2, "::") == 0) start = i + 2;
  }
  return type.substr(start);
}

}  // namespace jdbg::debug
