#include "client/lib/probes/tokens.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "absl/strings/match.h"

namespace jdbg::probes {
namespace {

struct Directive {
  std::string name;
  std::string rest;
  int line = 0;
  // Of the token after it.
  size_t position = 0;
  size_t end = 0;
};

class Scanner {
 public:
  explicit Scanner(absl::string_view text) : text_(text), rest_(text.data(), text.size()) {}

  void Run() {
    static const LazyRE2 kSpace = {R"((?s)[ \t\r\f\v]+|\\\r?\n|//(?:\\\r?\n|[^\n])*|/\*.*?\*/)",
                                   RE2::Latin1};
    static const LazyRE2 kDirective = {
        R"((?s)#[ \t]*(\w*)((?:\\\r?\n|/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|[^\n])*))",
        RE2::Latin1};
    if (absl::StartsWith(text_, kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
    bool is_at_line_start = true;
    while (!rest_.empty()) {
      const size_t start = offset();
      Directive directive{.line = line_, .position = tokens.size()};
      if (rest_[0] == '\n') {
        rest_.remove_prefix(1);
        is_at_line_start = true;
      } else if (is_at_line_start &&
                 RE2::Consume(&rest_, *kDirective, &directive.name, &directive.rest)) {
        lead_ = directive.name == "pragma" ? lead_.value_or(start) : std::optional<size_t>();
        directive.end = offset();
        directives.push_back(std::move(directive));
      } else if (!RE2::Consume(&rest_, *kSpace)) {
        const Token::Kind kind = TakeToken();
        tokens.push_back({kind, text_.substr(start, offset() - start), start, line_,
                          std::exchange(lead_, std::nullopt).value_or(start)});
        is_at_line_start = false;
      }
      line_ += static_cast<int>(std::count(text_.begin() + start, text_.begin() + offset(), '\n'));
    }
  }

  std::vector<Token> tokens;
  std::vector<Directive> directives;

 private:
  size_t offset() const { return text_.size() - rest_.size(); }

  Token::Kind TakeToken() {
    static const LazyRE2 kRawStart = {R"((?:u8|[uUL])?R"([^\s()\\]{0,16})\()", RE2::Latin1};
    static const LazyRE2 kLiteral = {
        R"((?s)(?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')|\.?\d(?:[eEpP][+-]|'\w|[\w.])*)",
        RE2::Latin1};
    static const LazyRE2 kName = {R"([\w$\x80-\xff]+)", RE2::Latin1};
    static const LazyRE2 kMark = {R"((?s)::|->|\+\+|--|&&|\|\||<<=|>>=|[-+*/%&|^<>=!]=|.)",
                                  RE2::Latin1};
    if (std::string delimiter; RE2::Consume(&rest_, *kRawStart, &delimiter)) {
      const size_t end = rest_.find(")" + delimiter + "\"");
      rest_.remove_prefix(end == re2::StringPiece::npos ? rest_.size()
                                                        : end + delimiter.size() + 2);
      return Token::Kind::kLiteral;
    }
    if (RE2::Consume(&rest_, *kLiteral)) return Token::Kind::kLiteral;
    if (RE2::Consume(&rest_, *kName)) return Token::Kind::kName;
    RE2::Consume(&rest_, *kMark);
    return Token::Kind::kMark;
  }

  const absl::string_view text_;
  re2::StringPiece rest_;
  int line_ = 1;
  std::optional<size_t> lead_;
};

// `branches` has the directives of one #if, up to its #endif.
void DropOtherBranches(const std::vector<const Directive*>& branches, int wanted_line,
                       std::vector<bool>& is_dropped) {
  static const LazyRE2 kNever = {R"((?s)\s*0\b.*)", RE2::Latin1};
  size_t kept = branches[0]->name == "if" && RE2::FullMatch(branches[0]->rest, *kNever) ? 1 : 0;
  for (size_t i = kept; i + 1 < branches.size(); ++i) {
    if (branches[i]->line < wanted_line && wanted_line < branches[i + 1]->line) kept = i;
  }
  for (size_t i = 0; i + 1 < branches.size(); ++i) {
    for (size_t at = branches[i]->position; i != kept && at < branches[i + 1]->position; ++at)
      is_dropped[at] = true;
  }
}

}  // namespace

absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view text, int wanted_line) {
  Scanner scanner(text);
  scanner.Run();
  std::vector<bool> is_dropped(scanner.tokens.size());
  std::vector<std::vector<const Directive*>> open;
  for (const Directive& directive : scanner.directives) {
    const std::string& name = directive.name;
    if (name == "line") return absl::FailedPreconditionError("the file sets its own #line");
    if (name.starts_with("if")) open.emplace_back();
    if (open.empty() || !(name.starts_with("if") || name.starts_with("el") || name == "endif"))
      continue;
    open.back().push_back(&directive);
    if (name != "endif") continue;
    DropOtherBranches(open.back(), wanted_line, is_dropped);
    open.pop_back();
  }
  std::vector<Token> tokens;
  for (size_t i = 0; i < is_dropped.size(); ++i) {
    if (!is_dropped[i]) tokens.push_back(scanner.tokens[i]);
  }
  return tokens;
}

std::vector<size_t> FindBranchEnds(absl::string_view text) {
  Scanner scanner(text);
  scanner.Run();
  std::vector<size_t> ends;
  for (const Directive& directive : scanner.directives) {
    if (directive.name.starts_with("el") || directive.name == "endif")
      ends.push_back(directive.end);
  }
  return ends;
}

}  // namespace jdbg::probes
