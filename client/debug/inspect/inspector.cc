#include "client/debug/inspect/inspector.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/expressions.h"
#include "client/debug/inspect/live_gpu.h"
#include "client/debug/inspect/printers.h"
#include "client/debug/inspect/scoped_focus.h"
#include "client/debug/inspect/variables.h"

namespace jdbg::debug {
namespace {

// As many as an editor asks for at first, and then some.
constexpr int kFramesReadAhead = 32;
constexpr const char* kObject = "jdbg";
// The first has the types, and the second the values of arrays and structures.
constexpr const char* kTypedLocals = "-stack-list-variables --simple-values";
constexpr const char* kWholeLocals = "-stack-list-variables --all-values";

std::string FramesRequest(int start, int count) {
  return absl::StrCat("-stack-list-frames ", start, " ", int64_t{start} + count - 1);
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

absl::StatusOr<std::vector<std::string>> Inspector::Reach(
    const FrameRef& frame, const std::vector<std::string>& expressions) {
  const auto may_change = std::bind_front(&DevicePointers::MayChange, &pointers_);
  if (frame.thread.gpu || std::ranges::none_of(expressions, may_change)) return expressions;
  RETURN_IF_ERROR(Select(frame));
  return pointers_.Reach(expressions);
}

absl::StatusOr<std::vector<absl::StatusOr<Variable>>> Inspector::Evaluate(
    const FrameRef& frame, const std::vector<std::string>& expressions) {
  ASSIGN_OR_RETURN(const std::vector<std::string> reached, Reach(frame, expressions));
  return EvaluateAs(frame, expressions, reached);
}

absl::StatusOr<std::vector<absl::StatusOr<Variable>>> Inspector::EvaluateAs(
    const FrameRef& frame, const std::vector<std::string>& expressions,
    const std::vector<std::string>& reached) {
  std::vector<std::string> requests;
  for (const std::string& expression : reached) {
    // What may assign must not run in another frame, should the move to this one be refused.
    if (HasSideEffect(expression)) {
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
    absl::string_view type = absl::StripAsciiWhitespace(replies[2 * i].printed);
    // gdb does not call a function of Python's to learn its type.
    if (absl::StrContains(expressions[i], "$_element(")) type = "";
    values.emplace_back(
        Classify({.name = expressions[i],
                  .type = std::string(absl::StripPrefix(type, "type = ")),
                  .value = value.status.ok()
                               ? FollowReference(channel_, reached[i], value.results["value"].text)
                               : kUnread,
                  .expression = expressions[i]}));
  }
  return values;
}

absl::StatusOr<std::vector<Variable>> Inspector::Children(const FrameRef& frame,
                                                          const std::string& expression, int start,
                                                          int count) {
  ASSIGN_OR_RETURN(const std::vector<std::string> reached, Reach(frame, {expression}));
  std::vector<std::string> requests = {
      absl::StrCat("-var-delete ", kObject),
      absl::StrCat("-var-create ", kObject, " * ", mi::Quote("(" + reached.front() + ")")),
      ElementsRequest(reached.front(), start, count)};
  ASSIGN_OR_RETURN(const Replies replies, At(frame, std::move(requests)));
  RETURN_IF_ERROR(replies[1].status);
  const absl::Cleanup remove = [&] { channel_.Post(absl::StrCat("-var-delete ", kObject)); };
  if (replies[2].status.ok()) {
    std::vector<Variable> elements =
        DecodeElements(replies[2].printed, AsOperand(expression), start);
    std::ranges::transform(elements, elements.begin(), Classify);
    return elements;
  }
  const mi::Value& object = replies[1].results;
  const Variable parent{.type = object["type"].text,
                        .value = CleanValue(object["value"].text),
                        .expression = expression,
                        .elements = object["numchild"].AsInt().value_or(0)};
  std::vector<Variable> children;
  // gdb would make an object for each element, whichever of them were asked for.
  if (parent.value.starts_with("[")) {
    children = ListElements(parent, start, count);
  } else {
    ASSIGN_OR_RETURN(children, ListMembers(channel_, kObject, parent));
  }
  // Asking that of each child takes round trips.
  const std::vector<std::string> target = {"*" + AsOperand(expression)};
  const bool may_be_on_gpu =
      reached.front() != expression ||
      (parent.value.starts_with("0x") && Reach(frame, target).value_or(reached) != target);
  RETURN_IF_ERROR(ReadValues(frame, may_be_on_gpu, children));
  return children;
}

absl::Status Inspector::ReadValues(const FrameRef& frame, bool may_be_on_gpu,
                                   std::vector<Variable>& variables) {
  std::vector<std::string> expressions;
  for (const Variable& variable : variables) {
    if (!variable.expression.empty()) expressions.push_back(variable.expression);
  }
  ASSIGN_OR_RETURN(const auto values, may_be_on_gpu ? Evaluate(frame, expressions)
                                                    : EvaluateAs(frame, expressions, expressions));
  for (auto value = values.begin(); Variable & variable : variables) {
    if (variable.expression.empty()) continue;
    variable.value =
        value->ok() ? (*value)->value : absl::StrCat("<", value->status().message(), ">");
    if (variable.type.empty() && value->ok()) variable.type = (*value)->type;
    variable = Classify(variable);
    ++value;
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
