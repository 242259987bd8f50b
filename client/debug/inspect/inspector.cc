#include "client/debug/inspect/inspector.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/live_gpu.h"
#include "client/debug/inspect/scoped_focus.h"

namespace jdbg::debug {
namespace {

// As many as an editor asks for at first, and then some.
constexpr int kFramesReadAhead = 32;
constexpr const char* kObject = "jdbg";
// gdb refuses to read a large array or structure whole. Its parts can still be read.
constexpr const char* kTooLarge = "more than max-value-size";
constexpr const char* kUnread = "{...}";
// The first has the types, and the second the values of arrays and structures.
constexpr const char* kTypedLocals = "-stack-list-variables --simple-values";
constexpr const char* kWholeLocals = "-stack-list-variables --all-values";

std::string FramesRequest(int start, int count) {
  return absl::StrCat("-stack-list-frames ", start, " ", int64_t{start} + count - 1);
}

// MI says whether a value has children only for a variable object, which costs round trips.
Variable Classify(Variable variable) {
  static const LazyRE2 kArray = {R"(^[^(]*?\[(\d+)\](?:\[\d+\])*$)", RE2::Latin1};
  static const LazyRE2 kPointer = {R"(^0x0*[1-9a-f])"};
  static const LazyRE2 kOpaque = {R"(\bvoid\b[^*]*\*[^*]*$|\)$)", RE2::Latin1};
  static const LazyRE2 kBraces = {R"(^[^"']*\{)", RE2::Latin1};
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
  for (const mi::Value& row : typed["variables"].items) {
    const std::string& name = row["name"].text;
    const mi::Value& valued = locals.size() < values.size() ? values[locals.size()] : row;
    // The innermost of a name comes first.
    locals.push_back(Classify({.name = name,
                               .type = row["type"].text,
                               .value = absl::StrContains(valued["value"].text, kTooLarge)
                                            ? kUnread
                                            : valued["value"].text,
                               .expression = names.insert(name).second ? name : ""}));
  }
  return locals;
}

std::string AsOperand(const std::string& expression) {
  static const LazyRE2 kPlain = {R"((?:[\w.]|\[\d+\])+)"};
  return RE2::FullMatch(expression, *kPlain) ? expression : absl::StrCat("(", expression, ")");
}

Instruction DecodeInstruction(const mi::Value& row, const std::optional<SourceLocation>& source) {
  return {row["inst"].text, {row["func-name"].text, row["address"].text, source}};
}

}  // namespace

absl::Status Inspector::Refresh(const std::optional<GpuThread>& expected) {
  Clear();
  std::vector<std::string> requests = {"-stack-info-frame",
                                       GpuFocus::Request(),
                                       kTypedLocals,
                                       kWholeLocals,
                                       FramesRequest(0, kFramesReadAhead),
                                       "-thread-info"};
  // Listing the CPU's threads visits them.
  if (expected) requests.push_back(FocusRequest(*expected));
  const Replies replies = Send(requests);
  const mi::Channel::Reply& threads = replies[5];
  RETURN_IF_ERROR(threads.status);

  for (const mi::Value& row : threads.results["threads"].items) {
    threads_.push_back(
        {row["id"].AsInt().value_or(0), row[row.Has("name") ? "name" : "target-id"].text});
  }
  FrameRef& focus = focus_;
  focus.level = replies[0].results["frame"]["level"].AsInt().value_or(0);
  const GpuFocus gpu(replies[1]);
  focus.thread.gpu = gpu.thread;
  focus.thread.kernel = gpu.kernel;
  if (!gpu.thread) {
    focus.thread.cpu = threads.results["current-thread-id"].AsInt().value_or(0);
  }
  if (focus.level == 0 && focus.thread.gpu == expected && replies.back().status.ok()) {
    selected_ = focus;
  }
  if (replies[2].status.ok() && replies[4].status.ok()) {
    read_ahead_ = focus;
    locals_ = DecodeLocals(replies[2].results, replies[3].results);
    stack_ = DecodeStack(replies[4].results);
  }
  return absl::OkStatus();
}

void Inspector::Clear() {
  focus_ = {};
  threads_.clear();
  selected_.reset();
  read_ahead_.reset();
}

FrameRef Inspector::QueryFocus() {
  const Replies replies =
      channel_.CallAll({"-stack-info-frame", "-thread-list-ids", GpuFocus::Request()});
  const GpuFocus gpu(replies[2]);
  const FrameRef frame{
      {gpu.thread ? 0 : replies[1].results["current-thread-id"].AsInt().value_or(0), gpu.thread,
       gpu.kernel},
      replies[0].results["frame"]["level"].AsInt().value_or(0)};
  // cuda-gdb has forgotten the frame.
  if (gpu.thread) channel_.Post(FocusRequest(*gpu.thread));
  if (frame.level > 0) channel_.Post(absl::StrCat("-stack-select-frame ", frame.level));
  return frame;
}

Inspector::Replies Inspector::Send(const std::vector<std::string>& requests) {
  Replies replies = channel_.CallAll(requests);
  valid_at_token_ = channel_.next_token();
  return replies;
}

void Inspector::ForgetIfStale() {
  if (valid_at_token_ == channel_.next_token()) return;
  selected_.reset();
  read_ahead_.reset();
}

absl::StatusOr<Inspector::Replies> Inspector::At(const FrameRef& frame,
                                                 std::vector<std::string> requests) {
  ForgetIfStale();
  std::vector<std::string> moves;
  if (const ThreadRef& thread = frame.thread; selected_ != frame && !thread.empty()) {
    moves = {thread.gpu ? FocusRequest(*thread.gpu, thread.kernel)
                        : absl::StrCat("-thread-select ", thread.cpu),
             absl::StrCat("-stack-select-frame ", frame.level)};
    // gdb takes a level past the stack's end for an address, and makes up a frame there.
    if (frame.level > 0) moves.insert(moves.begin() + 1, FramesRequest(frame.level, 1));
  }
  requests.insert(requests.begin(), moves.begin(), moves.end());
  if (requests.empty()) return Replies();
  selected_.reset();
  Replies replies = Send(requests);
  // After a refusal, the answers would be another thread's or frame's.
  for (size_t i = 0; i < moves.size(); ++i) RETURN_IF_ERROR(replies[i].status);
  selected_ = frame;
  replies.erase(replies.begin(), replies.begin() + std::ssize(moves));
  return replies;
}

absl::Status Inspector::Select(const FrameRef& frame) { return At(frame, {}).status(); }

absl::StatusOr<std::vector<Frame>> Inspector::Stack(const ThreadRef& thread, int start, int count) {
  ForgetIfStale();
  const int64_t known = std::ssize(stack_);
  const int64_t end = int64_t{start} + count;
  if (read_ahead_ && read_ahead_->thread == thread && (known < kFramesReadAhead || end <= known)) {
    return std::vector(stack_.begin() + std::min<int64_t>(start, known),
                       stack_.begin() + std::min(end, known));
  }
  ASSIGN_OR_RETURN(const Replies replies, At({thread}, {FramesRequest(start, count)}));
  if (absl::StrContains(replies[0].status.message(), "Not enough frames")) {
    return std::vector<Frame>();
  }
  RETURN_IF_ERROR(replies[0].status);
  return DecodeStack(replies[0].results);
}

absl::StatusOr<std::vector<Variable>> Inspector::Locals(const FrameRef& frame) {
  ForgetIfStale();
  if (read_ahead_ == frame && locals_) return *locals_;
  ASSIGN_OR_RETURN(const Replies replies, At(frame, {kTypedLocals, kWholeLocals}));
  RETURN_IF_ERROR(replies[0].status);
  return DecodeLocals(replies[0].results, replies[1].results);
}

absl::StatusOr<std::vector<Variable>> Inspector::Registers(const FrameRef& frame) {
  static const LazyRE2 kRegister = {R"((\w+)\s+(0x[0-9a-f]+)(?:\s.*)?)", RE2::Latin1};
  ASSIGN_OR_RETURN(const Replies replies, At(frame, {mi::ConsoleRequest("info registers")}));
  RETURN_IF_ERROR(replies[0].status);
  std::vector<Variable> registers;
  for (const std::string& line : SplitLines(replies[0].printed)) {
    if (Variable one; RE2::FullMatch(line, *kRegister, &one.name, &one.value)) {
      one.expression = "$" + one.name;
      registers.push_back(std::move(one));
    }
  }
  return registers;
}

absl::StatusOr<std::vector<absl::StatusOr<Variable>>> Inspector::Evaluate(
    const FrameRef& frame, const std::vector<std::string>& expressions) {
  std::vector<std::string> requests;
  for (const std::string& expression : expressions) {
    // What may assign must not run in another frame, should the move to this one be refused.
    if (expression.find_first_of("=(") != std::string::npos ||
        absl::StrContains(expression, "++") || absl::StrContains(expression, "--")) {
      RETURN_IF_ERROR(Select(frame));
      locals_.reset();
    }
    requests.insert(requests.end(), {mi::ConsoleRequest("whatis " + expression),
                                     mi::EvaluationRequest(expression)});
  }
  ASSIGN_OR_RETURN(const Replies replies, At(frame, std::move(requests)));
  RETURN_IF_ERROR(channel_.CheckMaySend());
  std::vector<absl::StatusOr<Variable>> values;
  for (size_t i = 0; i < expressions.size(); ++i) {
    const mi::Channel::Reply& value = replies[2 * i + 1];
    if (!value.status.ok() && !absl::StrContains(value.status.message(), kTooLarge)) {
      values.emplace_back(value.status);
      continue;
    }
    const absl::string_view type = absl::StripAsciiWhitespace(replies[2 * i].printed);
    values.emplace_back(
        Classify({.name = expressions[i],
                  .type = std::string(absl::StripPrefix(type, "type = ")),
                  .value = value.status.ok() ? value.results["value"].text : kUnread,
                  .expression = expressions[i]}));
  }
  return values;
}

absl::StatusOr<std::vector<Variable>> Inspector::Children(const FrameRef& frame,
                                                          const std::string& expression, int start,
                                                          int count) {
  ASSIGN_OR_RETURN(
      const Replies created,
      At(frame, {absl::StrCat("-var-delete ", kObject),
                 absl::StrCat("-var-create ", kObject, " * ", mi::Quote("(" + expression + ")"))}));
  RETURN_IF_ERROR(created[1].status);
  const absl::Cleanup remove = [&] { channel_.Post(absl::StrCat("-var-delete ", kObject)); };
  // gdb would make an object for each element, whichever of them were asked for.
  if (const mi::Value& object = created[1].results; object["value"].text.starts_with("[")) {
    return Elements(frame,
                    {.expression = expression, .elements = object["numchild"].AsInt().value_or(0)},
                    start, count);
  }
  std::vector<mi::Value> members;
  RETURN_IF_ERROR(AddMembers(kObject, members));
  std::vector<Variable> children;
  for (const mi::Value& member : members) {
    Variable child{
        .name = member["exp"].text, .type = member["type"].text, .value = member["value"].text};
    if (child.name.starts_with("*")) {
      child.name = child.expression = "*" + AsOperand(expression);
    } else if (child.name == child.type) {
      // Only gdb knows the cast to a base class. For a nameless union, its answer is no expression.
      const auto path =
          channel_.Call("-var-info-path-expression " + mi::Quote(member["name"].text));
      child.expression = path.value_or(mi::Value())["path_expr"].text;
    } else {
      // gdb takes a dot after a pointer too.
      child.expression = absl::StrCat(AsOperand(expression), ".", child.name);
    }
    children.push_back(Classify(child));
    children.back().has_children &= member["numchild"].text != "0";
  }
  return children;
}

absl::StatusOr<std::vector<Variable>> Inspector::Elements(const FrameRef& frame,
                                                          const Variable& array, int start,
                                                          int count) {
  const std::string base = AsOperand(array.expression);
  std::vector<std::string> expressions;
  for (int i = start; i < array.elements && i - start < count; ++i) {
    expressions.push_back(absl::StrCat(base, "[", i, "]"));
  }
  ASSIGN_OR_RETURN(const auto values, Evaluate(frame, expressions));
  std::vector<Variable> elements;
  for (const absl::StatusOr<Variable>& value : values) {
    elements.push_back(
        value.value_or(Variable{.value = absl::StrCat("<", value.status().message(), ">")}));
    elements.back().name = absl::StrCat("[", start++, "]");
  }
  return elements;
}

// gdb puts members under `public` and the like, and under their nameless unions.
absl::Status Inspector::AddMembers(const std::string& object, std::vector<mi::Value>& members) {
  ASSIGN_OR_RETURN(const mi::Value listed,
                   channel_.Call("-var-list-children --all-values " + mi::Quote(object)));
  for (const mi::Value& child : listed["children"].items) {
    if (!child.Has("type") || child["exp"].text.starts_with("<anonymous")) {
      RETURN_IF_ERROR(AddMembers(child["name"].text, members));
    } else {
      members.push_back(child);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Instruction>> Inspector::Disassemble(const ThreadRef& thread,
                                                                uint64_t address) {
  constexpr uint64_t kBytesWithoutFunction = 512;
  ASSIGN_OR_RETURN(Replies replies,
                   At({thread}, {absl::StrCat("-data-disassemble -a ", Hex(address), " -- 4")}));
  // Code may have no symbol, and gdb before 8.2 has no -a.
  if (!replies[0].status.ok()) {
    replies = channel_.CallAll({absl::StrCat("-data-disassemble -s ", Hex(address), " -e ",
                                             Hex(address + kBytesWithoutFunction), " -- 0")});
  }
  RETURN_IF_ERROR(replies[0].status);
  std::vector<Instruction> instructions;
  for (const mi::Value& row : replies[0].results["asm_insns"].items) {
    if (row.Has("inst")) instructions.push_back(DecodeInstruction(row, std::nullopt));
    for (const mi::Value& one : row["line_asm_insn"].items) {
      instructions.push_back(DecodeInstruction(one, DecodeLocation(row)));
    }
  }
  return instructions;
}

}  // namespace jdbg::debug
