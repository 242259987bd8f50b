#include "client/lib/probes/statements.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/lib/probes/tokens.h"

namespace jdbg::probes {
namespace {

constexpr int kMaxNesting = 256;

// What a body of code is part of. Positions are of tokens.
struct Function {
  size_t start = 0;
  bool is_kernel = false;
  bool may_run_on_gpu = false;
  bool may_run_on_cpu = true;
  // Of the lambda that the CPU's code makes.
  std::optional<size_t> closure;
};

struct Found {
  // It has its line. `first` may be a macro before it.
  size_t head = 0;
  size_t first = 0;
  size_t last = 0;
  bool needs_braces = false;
  Function function;
};

bool IsMacro(const Token& token) {
  return token.kind == Token::Kind::kName && token.text.size() > 1 &&
         std::ranges::none_of(token.text, absl::ascii_islower);
}

class Parser {
 public:
  explicit Parser(const std::vector<Token>& tokens) : tokens_(tokens) {
    while (at_ < tokens_.size()) {
      Declarations();
      ++at_;
    }
  }

  // An outer one comes before those in it.
  std::vector<Found> statements;

 private:
  const Token& Peek(ptrdiff_t ahead = 0) const {
    static constexpr Token kNothing;
    return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : kNothing;
  }
  bool IsAt(std::initializer_list<absl::string_view> words, ptrdiff_t ahead = 0) const {
    return std::ranges::count(words, Peek(ahead).text) != 0;
  }
  bool Take(absl::string_view word) { return Peek() == word && ++at_ != 0; }
  bool is_over() const { return at_ >= tokens_.size(); }
  // Nothing is read after a nesting that could overflow the stack.
  void Descend() {
    if (++depth_ > kMaxNesting) at_ = tokens_.size();
  }

  // From the words that come before its body.
  Function Describe(size_t start) const {
    const auto has = [&](const auto& test) {
      return std::any_of(tokens_.data() + start, tokens_.data() + at_, test);
    };
    const auto has_word = [&](const char* word) {
      return has([&](const Token& token) { return token == word; });
    };
    // It may stand for __device__.
    bool has_macro = false;
    for (size_t i = start; i + 1 < at_ && tokens_[i + 1] != "("; ++i)
      has_macro |= IsMacro(tokens_[i]);
    const bool is_marked = has_word("__global__") || has_word("__device__");
    return {.start = start,
            .is_kernel = has_word("__global__"),
            .may_run_on_gpu = is_marked || has_macro,
            .may_run_on_cpu = !is_marked || has_word("__host__")};
  }

  // Up to the brace that ends them.
  void Declarations() {
    Descend();
    while (!is_over() && Peek() != "}") Declaration();
    --depth_;
  }

  void Declaration() {
    const size_t start = at_;
    bool is_scope = false;
    bool has_parameters = false;
    bool has_value = false;
    bool initializes_members = false;
    while (!is_over() && Peek() != "}" && !Take(";")) {
      const bool follows_name = Peek(-1).kind == Token::Kind::kName || Peek(-1) == ">";
      if (Peek() == "{" && !has_value && !(initializes_members && follows_name)) {
        if (is_scope && !IsAt({")", "const", "noexcept"}, -1)) return Scope();
        if (has_parameters) return Compound(Describe(start));
      }
      if (Take("template")) SkipAngles();
      is_scope |= IsAt({"namespace", "struct", "class", "union"}) ||
                  (Peek(-1) == "extern" && Peek(1) == "{");
      has_parameters |= Peek() == "(";
      has_value |= Peek() == "=" && Peek(-1) != "operator";
      initializes_members |= Peek() == ":" && Peek(-1) == ")";
      Skip({});
    }
  }

  void Scope() {
    ++at_;
    Declarations();
    Take("}");
  }

  void SkipAngles() {
    for (int open = Take("<") ? 1 : 0; open > 0 && !is_over() && !IsAt({";", "{"});) {
      open += (Peek() == "<" ? 1 : 0) - (Peek() == ">" ? 1 : 0);
      Skip({});
    }
  }

  // One token, or a bracket with all that is in it.
  void Skip(const Function& function) {
    const bool follows_value =
        IsAt({")", "]"}, -1) || (Peek(-1).kind != Token::Kind::kMark && Peek(-1) != "return");
    const bool may_be_lambda = Peek() == "[" && Peek(1) != "[" && Peek(-1) != "[" && !follows_value;
    const size_t start = at_;
    const bool opens = IsAt({"(", "[", "{"});
    ++at_;
    if (!opens) return;
    Descend();
    while (!is_over() && !IsAt({")", "]", "}"})) Skip(function);
    --depth_;
    ++at_;
    if (may_be_lambda) Lambda(start, function);
  }

  void Lambda(size_t start, const Function& outer) {
    Descend();
    while (!is_over() && !IsAt({"{", ";", ",", ")", "}", "="})) Skip(outer);
    --depth_;
    if (Peek() != "{") return;
    Function lambda = outer;
    if (!outer.may_run_on_gpu) {
      lambda = Describe(start);
      lambda.closure = start;
    } else if (outer.may_run_on_cpu && Describe(start).may_run_on_gpu && !outer.closure) {
      lambda.closure = start;
    }
    lambda.is_kernel = false;
    Compound(lambda);
  }

  void Compound(const Function& function) {
    ++at_;
    while (!is_over() && !Take("}")) OneStatement(function, /*needs_braces=*/false);
  }

  void SkipLabels(const Function& function) {
    while (!is_over()) {
      if (Peek() != "case" && (Peek().kind != Token::Kind::kName || Peek(1) != ":")) return;
      while (!is_over() && !Take(":")) Skip(function);
    }
  }

  void OneStatement(const Function& function, bool needs_braces) {
    SkipLabels(function);
    if (Peek() == "[" && Peek(1) == "[" && IsAt({"likely", "unlikely"}, 2)) Skip(function);
    if (is_over() || Peek() == "}") return;
    const size_t first = at_;
    // As in `UNROLL for`.
    if (Peek() == "_Pragma" && ++at_ != 0) Skip(function);
    if (IsMacro(Peek()) && IsAt({"for", "while", "do"}, 1)) ++at_;
    const size_t position = statements.size();
    statements.push_back({at_, first, at_, needs_braces, function});
    Descend();
    StatementBody(function);
    --depth_;
    statements[position].last = std::min(at_, tokens_.size()) - 1;
  }

  void StatementBody(const Function& function) {
    const auto body = [&] { OneStatement(function, /*needs_braces=*/true); };
    if (Peek() == "{") return Compound(function);
    if (Take("if")) {
      Take("constexpr");
      Skip(function);
      body();
      if (Take("else")) body();
      return;
    }
    if (Take("for") || Take("while") || Take("switch") || Take("catch")) {
      Skip(function);
      return body();
    }
    if (Take("try")) return body();
    if (Take("do")) body();
    if (IsMacro(Peek()) && Peek(1) == "{" && ++at_ != 0) return body();
    if (Peek().kind == Token::Kind::kName && Peek(1) == "(" && !IsAt({"while", "return"})) {
      const bool is_macro = IsMacro(Peek());
      ++at_;
      Skip(function);
      // A loop, or a whole statement that needs no semicolon.
      const bool increments = IsAt({"++", "--"}) && Peek(1) != ";";
      if (Peek() == "{" || (is_macro && (Peek().kind == Token::Kind::kName || increments)))
        return body();
    }
    while (!is_over() && Peek() != "}" && !Take(";")) Skip(function);
  }

  const std::vector<Token>& tokens_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<Statement> FindStatement(absl::string_view text, int line) {
  ASSIGN_OR_RETURN(const std::vector<Token> tokens, Tokenize(text, line));
  const auto first = std::ranges::lower_bound(tokens, line, {}, &Token::line);
  if (line < 1 || first == tokens.end())
    return absl::NotFoundError(absl::StrCat("there is no code at line ", line));
  const std::vector<Found> all = Parser(tokens).statements;
  const auto found = std::ranges::find_if(all, [&](const Found& one) {
    return one.head < tokens.size() && one.function.may_run_on_gpu &&
           tokens[one.head].line == first->line;
  });
  if (found == all.end()) {
    const auto holder = std::find_if(all.rbegin(), all.rend(), [&](const Found& one) {
      return tokens[one.first].line <= first->line && first->line <= tokens[one.last].line;
    });
    if (holder != all.rend() && !holder->function.may_run_on_gpu)
      return absl::NotFoundError(absl::StrCat("line ", line, " is in CPU code"));
    return absl::FailedPreconditionError(absl::StrCat(
        "no statement begins in line ", line,
        holder == all.rend()
            ? ""
            : absl::StrCat(", which is part of the one in line ", tokens[holder->head].line)));
  }
  const auto last = std::ranges::upper_bound(tokens, first->line, {}, &Token::line) - 1;
  const size_t begin = tokens[found->first].lead;
  Statement statement{.line = first->line,
                      .begin = begin,
                      .end = tokens[found->last].end(),
                      .needs_braces = found->needs_braces,
                      .is_block = tokens[found->head] == "{",
                      .line_begin = std::min(first->lead, begin),
                      .line_end = last->end(),
                      .may_run_on_cpu = found->function.may_run_on_cpu};
  if (const std::optional<size_t> closure = found->function.closure) {
    std::set<std::string>& names = statement.known_names.emplace();
    for (size_t i = *closure; i < found->first; ++i) {
      if (i == 0 || (tokens[i - 1] != "." && tokens[i - 1] != "->")) names.emplace(tokens[i].text);
    }
  }
  return statement;
}

std::optional<int> FindStartOfKernel(absl::string_view text, int line) {
  const std::vector<Token> tokens = Tokenize(text, line).value_or(std::vector<Token>());
  for (const Found& found : Parser(tokens).statements) {
    if (!found.function.is_kernel || tokens[found.first - 1].line < line) continue;
    if (tokens[found.function.start].line > line) break;
    return tokens[found.head].line;
  }
  return std::nullopt;
}

}  // namespace jdbg::probes
