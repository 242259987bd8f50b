#include "client/lib/probes/probe_text.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/probe_names.h"
#include "base/status.h"
#include "client/lib/probes/tokens.h"

namespace jdbg::probes {
namespace {

absl::Status Refuse(const std::string& expression, absl::string_view problem) {
  return absl::FailedPreconditionError(absl::StrCat("`", expression, "` ", problem));
}

absl::Status CheckNames(const std::string& expression, const std::vector<Token>& tokens,
                        const std::set<std::string>& known) {
  static const LazyRE2 kNeverCaptured = {
      "(thread|block)Idx|(block|grid)Dim|true|false|[A-Z_0-9]{2,}"};
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string name(tokens[i].text);
    const bool is_member = i > 0 && (tokens[i - 1] == "." || tokens[i - 1] == "->");
    const bool is_math = i + 1 < tokens.size() && tokens[i + 1] == "(" &&
                         (name.starts_with("is") || name.starts_with("fabs") || name == "abs");
    if (tokens[i].kind != Token::Kind::kName || is_member || is_math || known.contains(name) ||
        RE2::FullMatch(name, *kNeverCaptured))
      continue;
    return Refuse(
        expression,
        "uses " + name + " before the lambda does, and so would change what that captures");
  }
  return absl::OkStatus();
}

absl::Status CheckExpression(const std::string& expression, const Statement& statement) {
  static const LazyRE2 kAssigns = {
      R"(\+\+|--|(?:[-+*/%&|^]|<<|>>)?=|atomic[A-Z]\w*|__syncthreads\w*)"};
  static const LazyRE2 kNoExpression = {R"([\x00-\x08\n-\x1f;{}#\\$@`]|//|/\*|"|^\s*$)",
                                        RE2::Latin1};
  if (RE2::PartialMatch(expression, *kNoExpression))
    return Refuse(expression, "is not a plain C++ expression");
  ASSIGN_OR_RETURN(const std::vector<Token> tokens, Tokenize(expression));
  int open = 0;
  for (const Token& token : tokens) {
    if (RE2::FullMatch(std::string(token.text), *kAssigns))
      return Refuse(expression, "would change what the program does");
    open += (token == "(" || token == "[" ? 1 : 0) - (token == ")" || token == "]" ? 1 : 0);
    if (open < 0) break;
  }
  if (open != 0) return Refuse(expression, "has a bracket with no match");
  return statement.known_names ? CheckNames(expression, tokens, *statement.known_names)
                               : absl::OkStatus();
}

// Makes the edits in the order of their offsets. After each, it puts the line's number right.
class Editor {
 public:
  Editor(absl::string_view text, int position) : text_(text), position_(position) {}

  std::string LineMark(int line, bool has_second_name) const {
    return absl::StrCat("\n#line ", line, " ", has_second_name ? kSecondNameMacro : kRealNameMacro,
                        position_, "\n");
  }

  void Insert(size_t offset, const std::string& text) { edits_[offset] += text; }
  // It comes before all else there.
  void CloseBrace(size_t offset) { edits_[offset].insert(0, "}"); }
  void GiveSecondName(size_t begin, size_t end) {
    second_names_.emplace_back(begin, end);
    edits_.try_emplace(begin);
    edits_.try_emplace(end);
  }

  std::string Finish() const {
    std::string result;
    size_t done = absl::StartsWith(text_, kByteOrderMark) ? kByteOrderMark.size() : 0;
    int line = 1;
    for (const auto& [offset, inserted] : edits_) {
      const absl::string_view kept = text_.substr(done, offset - done);
      line += static_cast<int>(std::ranges::count(kept, '\n'));
      done = offset;
      const bool has_second_name = std::ranges::any_of(
          second_names_, [&](auto range) { return range.first <= done && done < range.second; });
      absl::StrAppend(&result, kept, inserted, LineMark(line, has_second_name));
    }
    return absl::StrCat(result, text_.substr(done));
  }

 private:
  const absl::string_view text_;
  const int position_;
  std::map<size_t, std::string> edits_;
  std::vector<std::pair<size_t, size_t>> second_names_;
};

void AddToStatement(const std::vector<const PlacedProbe*>& probes, Editor& editor) {
  const Statement& statement = probes.front()->statement;
  // Only a block's end is certain: a macro may stand for several statements, or for a loop's head.
  const bool gets_braces = statement.needs_braces && statement.is_block;
  const bool gets_if = statement.needs_braces && !statement.is_block;
  std::string code = absl::StrCat(editor.LineMark(statement.line, true), gets_braces ? "{" : "",
                                  gets_if ? "JDBG_BEFORE_BODY " : "");
  std::vector<std::string> stops;
  for (const PlacedProbe* placed : probes) {
    const Probe& probe = placed->probe;
    const std::string holds = probe.condition.empty() ? "true" : "(" + probe.condition + ")";
    if (probe.kind != Probe::Kind::kTrace)
      stops.push_back(probe.kind == Probe::Kind::kStop ? holds : "false");
    if (probe.kind == Probe::Kind::kStop) continue;
    absl::StrAppend(&code, "JDBG_ON_GPU(if (", holds, ") jdbg_probes::Trace(", placed->number);
    for (const std::string& expression : probe.expressions)
      absl::StrAppend(&code, ", (", expression, ")");
    code += ");) ";
  }
  if (!stops.empty()) {
    // This instruction does nothing, and is the only one that is left in the line. A condition that
    // is constant must not remove it, or the breakpoint would move to the next line.
    // ptxas leaves a row out of the line table if the one before it has the same number, in
    // whatever file. So one with another number comes between, and never runs.
    absl::StrAppend(
        &code, "JDBG_ON_GPU(if (", absl::StrJoin(stops, " || "),
        " || jdbg_probes::Never()) { if (jdbg_probes::Never()))",
        editor.LineMark(statement.line + 1, true), R"(JDBG_ON_GPU(asm volatile("pmevent 1;");))",
        editor.LineMark(statement.line, false), R"(JDBG_ON_GPU(asm volatile("pmevent 0;"); }))");
    editor.GiveSecondName(statement.line_begin, statement.line_end);
  }
  if (gets_if) code += editor.LineMark(statement.line, true) + "JDBG_THEN_BODY";
  editor.Insert(statement.begin, code);
  if (gets_braces) editor.CloseBrace(statement.end);
}

}  // namespace

absl::StatusOr<Statement> PlaceProbe(absl::string_view text, const Probe& probe) {
  ASSIGN_OR_RETURN(Statement statement, FindStatement(text, probe.line));
  if (probe.expressions.size() > kMaxExpressions) {
    return absl::FailedPreconditionError(
        absl::StrCat("it has more than ", kMaxExpressions, " expressions"));
  }
  if (!probe.condition.empty()) RETURN_IF_ERROR(CheckExpression(probe.condition, statement));
  for (const std::string& expression : probe.expressions)
    RETURN_IF_ERROR(CheckExpression(expression, statement));
  return statement;
}

std::string AddProbes(absl::string_view text, const std::vector<PlacedProbe>& probes,
                      int position) {
  std::map<size_t, std::vector<const PlacedProbe*>> by_statement;
  for (const PlacedProbe& placed : probes) by_statement[placed.statement.begin].push_back(&placed);
  Editor editor(text, position);
  for (const auto& [begin, together] : by_statement) AddToStatement(together, editor);
  // In a branch that is skipped, the new lines count and their #line does not.
  for (const size_t end : FindBranchEnds(text)) editor.Insert(end, "");
  return editor.Finish();
}

absl::string_view Prelude() {
  return
#include "client/lib/probes/prelude.cuh.inc"
      ;
}

}  // namespace jdbg::probes
