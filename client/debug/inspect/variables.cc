#include "client/debug/inspect/variables.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/debug/inspect/expressions.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// gdb puts members under `public` and the like, and under their nameless unions.
absl::Status AddMembers(mi::Channel& channel, const std::string& object,
                        std::vector<mi::Value>& members) {
  ASSIGN_OR_RETURN(const mi::Value listed, channel.Call("-var-list-children " + mi::Quote(object)));
  for (const mi::Value& child : listed["children"].items) {
    if (!child.Has("type") || child["exp"].text.starts_with("<anonymous")) {
      RETURN_IF_ERROR(AddMembers(channel, child["name"].text, members));
    } else {
      members.push_back(child);
    }
  }
  return absl::OkStatus();
}

// gdb's own expression for it is a copy, and is not valid for a class in a namespace.
std::string NameBaseClass(mi::Channel& channel, const std::string& address,
                          const std::string& type) {
  for (const std::string& name : {type, WithoutScope(type), "'" + type + "'"}) {
    std::string expression = absl::StrCat("*(", name, " *)", address);
    if (absl::StrContains(channel.Capture("whatis/r " + expression).value_or(""), type))
      return expression;
  }
  return "";
}

}  // namespace

std::string CleanValue(std::string value) {
  static const LazyRE2 kReference = {R"(^@0x[0-9a-f]+: )"};
  // As `set print pretty on` breaks them.
  static const LazyRE2 kBreakAtBrace = {R"((\{)\n\s*|\s*\n\s*(\}))"};
  static const LazyRE2 kBreak = {R"(\s*\n\s*)"};
  RE2::Replace(&value, *kReference, "");
  RE2::GlobalReplace(&value, *kBreakAtBrace, R"(\1\2)");
  RE2::GlobalReplace(&value, *kBreak, " ");
  return value;
}

Variable Classify(Variable variable) {
  static const LazyRE2 kArray = {R"(^[^(]*?(?:\(&\))?\[(\d+)\](?:\[\d+\])*$)", RE2::Latin1};
  static const LazyRE2 kContainer = {
      R"(^(?:std|thrust|cv|Eigen)::[^={"]*? (?:of length|of|with) (\d+)\b[^=]*= \{)", RE2::Latin1};
  static const LazyRE2 kPointer = {R"(^0x0*[1-9a-f])"};
  static const LazyRE2 kOpaque = {R"(\bvoid\b[^*<>]*\*[^*<>]*$|\)$)", RE2::Latin1};
  static const LazyRE2 kBraces = {R"(^[^"']*\{)", RE2::Latin1};
  variable.value = CleanValue(std::move(variable.value));
  if (!RE2::PartialMatch(variable.value, *kContainer, &variable.elements) &&
      !variable.type.ends_with('>'))
    RE2::PartialMatch(variable.type, *kArray, &variable.elements);
  const bool has_parts = variable.elements > 0 || (!RE2::PartialMatch(variable.type, *kOpaque) &&
                                                   (RE2::PartialMatch(variable.value, *kPointer) ||
                                                    RE2::PartialMatch(variable.value, *kBraces)));
  variable.has_children = has_parts && !variable.expression.empty();
  return variable;
}

std::vector<Variable> DecodeLocals(const mi::Value& typed, const mi::Value& whole) {
  const std::vector<mi::Value>& values = whole["variables"].items;
  std::vector<Variable> locals;
  std::set<std::string> names;
  for (size_t i = 0; const mi::Value& row : typed["variables"].items) {
    const std::string& name = row["name"].text;
    const std::string& value = (i < values.size() ? values[i] : row)["value"].text;
    ++i;
    // The compiler's own, for a loop over a range.
    if (name.starts_with("__for_")) continue;
    // The innermost of a name comes first.
    locals.push_back(Classify({.name = name,
                               .type = row["type"].text,
                               .value = absl::StrContains(value, kTooLarge) ? kUnread : value,
                               .expression = names.insert(name).second ? name : ""}));
  }
  return locals;
}

std::string FollowReference(mi::Channel& channel, const std::string& expression,
                            std::string value) {
  static const LazyRE2 kAddress = {"@(0x[0-9a-f]+)"};
  std::string address;
  if (!RE2::FullMatch(value, *kAddress, &address)) return value;
  const absl::StatusOr<mi::Value> followed = channel.Call(mi::EvaluationRequest(
      HasSideEffect(expression) ? absl::StrCat("*(typeof(&(", expression, ")))", address)
                                : "*&(" + expression + ")"));
  if (followed.ok()) return (*followed)["value"].text;
  return absl::StrContains(followed.status().message(), kTooLarge) ? kUnread : value;
}

std::vector<Variable> ListElements(const Variable& array, int start, int count) {
  const std::string base = AsOperand(array.expression);
  std::vector<Variable> elements;
  for (int i = start; i < array.elements && i - start < count; ++i) {
    const std::string index = absl::StrCat("[", i, "]");
    elements.push_back({.name = index, .expression = base + index});
  }
  return elements;
}

absl::StatusOr<std::vector<Variable>> ListMembers(mi::Channel& channel, const std::string& object,
                                                  const Variable& parent) {
  // A smart pointer names its type only by a typedef, so a container is known by its first member.
  static const LazyRE2 kInside = {
      R"(^(?:_M_|std::_|Eigen::PlainObjectBase<|thrust::.*vector_base<))"};
  static const LazyRE2 kToImage = {R"(\bcv::(?:Mat|cuda::GpuMat) \*)"};
  std::vector<mi::Value> members;
  RETURN_IF_ERROR(AddMembers(channel, object, members));
  const std::string operand = AsOperand(parent.expression);
  if (parent.value.starts_with("0x") && !members.empty() &&
      (RE2::PartialMatch(members.front()["exp"].text, *kInside) ||
       RE2::PartialMatch(parent.type, *kToImage)))
    return std::vector<Variable>{
        {.name = "*" + operand, .value = kUnread, .expression = "*" + operand}};
  std::vector<Variable> children;
  for (const mi::Value& member : members) {
    Variable& child = children.emplace_back(
        Variable{.name = member["exp"].text, .type = member["type"].text, .value = kUnread});
    if (child.name.starts_with("*")) {
      child.name = child.expression = "*" + operand;
    } else if (child.name == child.type) {
      const bool is_pointer = parent.value.starts_with("0x");
      child.expression = NameBaseClass(channel, (is_pointer ? "" : "&") + operand, child.type);
    } else {
      // gdb takes a dot after a pointer too.
      child.expression = absl::StrCat(operand, ".", child.name);
    }
  }
  return children;
}

}  // namespace jdbg::debug
