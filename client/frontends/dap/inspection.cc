#include "client/frontends/dap/inspection.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/session/reader.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/symbols/names.h"
#include "jdbg/v1/debug.pb.h"
#include "re2/re2.h"

namespace jdbg::dap {
namespace {

constexpr int kMaxGroupsListed = 8;
constexpr int64_t kMaxInstructions = 10'000;

// What Nsight and the C++ extension want before a command of the debugger's.
const LazyRE2 kCommandMark = {R"(^\s*(?:`|-exec\s+))"};

uint32_t CountIn(const Json& arguments, const char* name) {
  return std::clamp<int64_t>(arguments.value(name, int64_t{0}), 0, INT32_MAX);
}

std::string NameOf(const v1::ThreadId::Gpu& gpu) {
  return absl::StrCat("thread ", faults::FormatIndex(gpu.thread()), " of block ",
                      faults::FormatIndex(gpu.block()));
}

Json SourceOf(const v1::CodePlace& place) {
  Json source = {{"name", Path(place.file()).filename()}, {"path", place.file()}};
  if (!place.is_here()) source["presentationHint"] = "deemphasize";
  return source;
}

absl::StatusOr<uint64_t> AddressIn(const Json& arguments) {
  const auto reference = Required<std::string>(arguments, "memoryReference");
  uint64_t address = 0;
  if (!(reference.starts_with("0x") ? absl::SimpleHexAtoi(reference, &address)
                                    : absl::SimpleAtoi(reference, &address))) {
    return absl::InvalidArgumentError("'" + reference + "' is no address.");
  }
  return address + arguments.value("offset", int64_t{0});
}

}  // namespace

Result Inspection::Threads(const Json& /*arguments*/) {
  ASSIGN_OR_RETURN(const v1::ThreadList list, session_.ListThreads({}, cancel_));
  Json threads = Json::array();
  if (list.focus().has_gpu()) {
    threads.push_back(
        {{"id", StopState::kGpuFocusId}, {"name", "GPU " + NameOf(list.focus().gpu())}});
  }
  AddGpuGroups(threads);
  for (const v1::ThreadList::CpuThread& thread : list.cpu_threads()) {
    threads.push_back(
        {{"id", thread.id()}, {"name", absl::StrCat("CPU ", thread.id(), ": ", thread.name())}});
  }
  // An editor can pause only a thread.
  if (threads.empty()) threads.push_back({{"id", 1}, {"name", "CPU 1"}});
  return Json{{"threads", threads}};
}

void Inspection::AddGpuGroups(Json& threads) {
  // Finding them takes several round trips, and a look at every warp.
  if (session_.is_running() || state_.stopped().reason() == v1::Stopped::STEP) return;
  if (!state_.groups())
    state_.SetGroups(session_.GroupGpuThreads({}, cancel_).value_or(v1::GpuThreadGroups()));
  const v1::GpuThreadGroups groups = state_.groups().value_or(v1::GpuThreadGroups());
  for (int i = 0; i < std::min(groups.groups_size(), kMaxGroupsListed); ++i) {
    const v1::GpuThreadGroups::Group& group = groups.groups(i);
    const std::string place = group.has_place()
                                  ? absl::StrCat(Path(group.place().file()).filename().string(),
                                                 ":", group.place().line())
                                  : group.address();
    threads.push_back(
        {{"id", StopState::kGpuFocusId + 1 + i},
         {"name", absl::StrCat("GPU ", Count(group.count(), "thread"), " at ", place)}});
  }
}

Result Inspection::StackTrace(const Json& arguments) {
  const auto id = Required<int64_t>(arguments, "threadId");
  v1::StackRequest request;
  ASSIGN_OR_RETURN(*request.mutable_thread(), state_.Thread(id));
  request.set_start(CountIn(arguments, "startFrame"));
  request.set_count(CountIn(arguments, "levels"));
  request.set_with_fault_frame(true);
  ASSIGN_OR_RETURN(const v1::Stack stack, session_.GetStack(request, cancel_));

  const v1::Stopped::Reason reason = state_.stopped().reason();
  const bool is_unasked = reason == v1::Stopped::SIGNAL || reason == v1::Stopped::API_ERROR ||
                          reason == v1::Stopped::PAUSE || reason == v1::Stopped::ENTRY;
  Json frames = Json::array();
  for (const v1::Stack::Entry& entry : stack.frames()) {
    v1::VariablesRequest locals;
    *locals.mutable_frame()->mutable_thread() = request.thread();
    locals.mutable_frame()->set_level(entry.level());
    const bool is_nameless = entry.function().empty() || entry.function() == "??";
    Json frame = {{"id", state_.Add(locals)},
                  {"name", (entry.is_fault() ? "[fault] " : "") +
                               (is_nameless ? entry.address() : Shorten(entry.function()))},
                  {"line", 0},
                  {"column", 0}};
    if (!entry.address().empty()) frame["instructionPointerReference"] = entry.address();
    if (entry.has_place()) {
      frame.update({{"source", SourceOf(entry.place())},
                    {"line", peer_.ToItsLine(entry.place().line())},
                    {"column", peer_.first_column()}});
    }
    if (entry.is_library()) frame["presentationHint"] = "subtle";
    // After a crash or a pause, the editor then opens the user's own frame.
    if (entry.is_library() && entry.has_place() && is_unasked)
      frame["source"]["presentationHint"] = "deemphasize";
    frames.push_back(std::move(frame));
  }
  return Json{{"stackFrames", frames}};
}

Result Inspection::ExceptionInfo(const Json& /*arguments*/) {
  const v1::Stopped stopped = state_.stopped();
  if (stopped.description().empty())
    return absl::NotFoundError("This stop was not caused by an exception.");
  const v1::Fault& fault = stopped.explanation().fault();
  if (stopped.reason() != v1::Stopped::GPU_FAULT) {
    return Json{{"exceptionId", stopped.description()}, {"breakMode", "always"}};
  }
  // The editor shows this amid the source, in little room. The debug console has the rest.
  std::string culprit = faults::FormatCulprit(fault);
  if (fault.launch().has_location())
    absl::StrAppend(&culprit, "Launched at  ", faults::FormatLocation(fault.launch().location()));
  RE2::GlobalReplace(&culprit, "(?m)^ +", "");
  RE2::GlobalReplace(&culprit, "  +", ": ");
  return Json{{"exceptionId", v1::Fault::Kind_Name(fault.kind())},
              {"description", absl::StrCat(fault.description(), "\n",
                                           absl::StripTrailingAsciiWhitespace(culprit))},
              {"breakMode", "always"}};
}

Result Inspection::Scopes(const Json& arguments) {
  ASSIGN_OR_RETURN(v1::VariablesRequest request,
                   state_.Find(Required<int64_t>(arguments, "frameId")));
  Json scopes = Json::array();
  const auto add = [&](const char* name, v1::VariablesRequest::Scope scope, const char* hint) {
    request.set_scope(scope);
    scopes.push_back({{"name", name},
                      {"presentationHint", hint},
                      {"variablesReference", state_.Add(request)},
                      {"expensive", scope == v1::VariablesRequest::REGISTERS}});
  };
  add("Locals", v1::VariablesRequest::LOCALS, "locals");
  if (request.frame().thread().has_gpu())
    add("GPU thread", v1::VariablesRequest::GPU_THREAD, "gpu");
  add("Registers", v1::VariablesRequest::REGISTERS, "registers");
  return Json{{"scopes", scopes}};
}

Json Inspection::Describe(const v1::Variable& variable, const v1::FrameId& frame,
                          const char* value_key) {
  static const LazyRE2 kAddress = {R"(^(0x[0-9a-f]+)\b)"};
  Json described = {{value_key, variable.value()}, {"variablesReference", 0}};
  if (!variable.type().empty()) described["type"] = variable.type();
  if (std::string address; RE2::PartialMatch(variable.value(), *kAddress, &address)) {
    described["memoryReference"] = address;
  }
  if (!variable.has_children()) return described;
  v1::VariablesRequest children;
  *children.mutable_frame() = frame;
  children.set_parent(variable.expression());
  described["variablesReference"] = state_.Add(children);
  if (variable.elements() > 0) described["indexedVariables"] = variable.elements();
  return described;
}

Result Inspection::Variables(const Json& arguments) {
  const auto reference = Required<int64_t>(arguments, "variablesReference");
  ASSIGN_OR_RETURN(v1::VariablesRequest request, state_.Find(reference));
  request.set_start(CountIn(arguments, "start"));
  request.set_count(CountIn(arguments, "count"));
  const std::string filter = arguments.value("filter", "");
  // An array has no names. One element tells that it is one.
  if (filter == "named") request.set_count(1);
  ASSIGN_OR_RETURN(const v1::VariableList list, session_.ListVariables(request, cancel_));
  state_.Remember(reference, list);
  Json variables = Json::array();
  for (const v1::Variable& variable : list.variables()) {
    if (filter == (variable.name().starts_with("[") ? "named" : "indexed")) continue;
    Json& described = variables.emplace_back(Describe(variable, request.frame(), "value"));
    described["name"] = variable.name();
    if (variable.expression().empty()) {
      // Editors tell the variables of a scope apart by name.
      described["name"] = absl::StrCat(variable.name(), " (hidden, ", variables.size(), ")");
      described["presentationHint"]["attributes"] = {"readOnly"};
    } else {
      described["evaluateName"] = variable.expression();
    }
  }
  return Json{{"variables", variables}};
}

absl::StatusOr<std::optional<v1::FrameId>> Inspection::FrameIn(const Json& arguments) const {
  if (!arguments.contains("frameId")) return std::nullopt;
  ASSIGN_OR_RETURN(const v1::VariablesRequest locals,
                   state_.Find(Required<int64_t>(arguments, "frameId")));
  return locals.frame();
}

absl::StatusOr<v1::Variable> Inspection::ValueIn(const std::optional<v1::FrameId>& frame,
                                                 const std::string& expression, bool is_hover) {
  v1::EvaluateRequest request;
  request.set_has_no_side_effects(is_hover);
  if (frame) *request.mutable_frame() = *frame;
  request.set_expression(expression);
  return session_.Evaluate(request, cancel_);
}

Result Inspection::Assign(const std::optional<v1::FrameId>& frame, const std::string& expression,
                          const Json& arguments) {
  const auto value = Required<std::string>(arguments, "value");
  RETURN_IF_ERROR(ValueIn(frame, absl::StrCat("(", expression, ") = ", value)).status());
  ASSIGN_OR_RETURN(const v1::Variable now, ValueIn(frame, expression));
  return Describe(now, frame.value_or(v1::FrameId()), "value");
}

Result Inspection::SetVariable(const Json& arguments) {
  const auto reference = Required<int64_t>(arguments, "variablesReference");
  ASSIGN_OR_RETURN(const v1::VariablesRequest parent, state_.Find(reference));
  const auto name = Required<std::string>(arguments, "name");
  const std::string expression = state_.ExpressionOf(reference, name);
  if (expression.empty()) return absl::NotFoundError("There is no '" + name + "' to set here.");
  return Assign(parent.frame(), expression, arguments);
}

Result Inspection::SetExpression(const Json& arguments) {
  ASSIGN_OR_RETURN(const std::optional<v1::FrameId> frame, FrameIn(arguments));
  return Assign(frame, Required<std::string>(arguments, "expression"), arguments);
}

Result Inspection::Evaluate(const Json& arguments) {
  const auto expression = Required<std::string>(arguments, "expression");
  const std::string context = arguments.value("context", "");
  if (context == "repl") return EvaluateRepl(arguments, expression);
  ASSIGN_OR_RETURN(const std::optional<v1::FrameId> frame, FrameIn(arguments));
  ASSIGN_OR_RETURN(const v1::Variable value, ValueIn(frame, expression, context == "hover"));
  return Describe(value, frame.value_or(v1::FrameId()), "result");
}

Result Inspection::EvaluateRepl(const Json& arguments, const std::string& typed) {
  v1::CommandRequest request;
  request.set_command(typed);
  if (!session_.is_running()) {
    ASSIGN_OR_RETURN(const std::optional<v1::FrameId> frame, FrameIn(arguments));
    if (frame) *request.mutable_frame() = *frame;
  }
  ASSIGN_OR_RETURN(const v1::ReplResponse response, session_.EvaluateRepl(request, cancel_));
  if (absl::StrContains(typed, '=') && !session_.is_running()) peer_.InvalidateVariables();
  if (response.has_value()) return Describe(response.value(), request.frame(), "result");
  return Json{
      {"result", std::string(absl::StripTrailingAsciiWhitespace(response.command().output()))},
      {"variablesReference", 0}};
}

Result Inspection::Completions(const Json& arguments) {
  static const LazyRE2 kLastWord = {R"(([\w$]*)$)", RE2::Latin1};
  v1::CommandRequest request;
  ASSIGN_OR_RETURN(const std::optional<v1::FrameId> frame, FrameIn(arguments));
  if (frame) *request.mutable_frame() = *frame;
  const int64_t column = int64_t{CountIn(arguments, "column")} - peer_.first_column();
  const std::vector<std::string> lines =
      absl::StrSplit(Required<std::string>(arguments, "text"), '\n');
  const size_t row = arguments.contains("line") ? peer_.FromItsLine(arguments["line"]) - 1 : 0;
  std::string typed = row < lines.size() ? lines[row].substr(0, std::max<int64_t>(column, 0)) : "";
  RE2::Replace(&typed, *kCommandMark, "");
  std::string word;
  RE2::PartialMatch(typed, *kLastWord, &word);
  Json targets = Json::array();
  // With nothing to go on, the debugger would read every symbol.
  if (word.empty() && !typed.ends_with(".") && !typed.ends_with(">"))
    return Json{{"targets", targets}};
  for (const std::string& line : {typed, "print " + typed}) {
    request.set_command(line);
    const v1::Completions found = session_.Complete(request, cancel_).value_or(v1::Completions());
    for (const std::string& whole : found.lines()) {
      if (whole.starts_with(line))
        targets.push_back({{"label", whole.substr(line.size() - word.size())},
                           {"start", column + peer_.first_column() - word.size()},
                           {"length", word.size()}});
    }
    if (!targets.empty() && typed != word) break;
  }
  return Json{{"targets", targets}};
}

Result Inspection::ReadMemory(const Json& arguments) {
  ASSIGN_OR_RETURN(const uint64_t address, AddressIn(arguments));
  v1::MemoryRequest request;
  request.set_address(Hex(address));
  request.set_size(CountIn(arguments, "count"));
  const absl::StatusOr<v1::Memory> memory = session_.ReadMemory(request, cancel_);
  if (!memory.ok() && (absl::IsCancelled(memory.status()) || session_.is_running() ||
                       request.size() > debug::kMaxMemoryBytes)) {
    return memory.status();
  }
  // The next page may be readable.
  const uint64_t unreadable = std::min<uint64_t>(request.size(), debug::RestOfPage(address));
  if (!memory.ok()) return Json{{"address", Hex(address)}, {"unreadableBytes", unreadable}};
  return Json{{"address", Hex(address)}, {"data", absl::Base64Escape(memory->data())}};
}

// The editor wants exactly as many as it asks for, so those outside the function are marked
// invalid.
Result Inspection::Disassemble(const Json& arguments) {
  ASSIGN_OR_RETURN(const uint64_t address, AddressIn(arguments));
  const auto count = Required<int64_t>(arguments, "instructionCount");
  if (count > kMaxInstructions) {
    return absl::InvalidArgumentError(
        absl::StrCat("The limit is ", kMaxInstructions, " instructions."));
  }
  v1::DisassembleRequest request;
  request.set_address(Hex(address));
  ASSIGN_OR_RETURN(const v1::Disassembly code, session_.Disassemble(request, cancel_));
  std::vector<uint64_t> addresses;
  for (const auto& one : code.instructions()) {
    addresses.push_back(std::strtoull(one.address().c_str(), nullptr, 16));
  }
  if (addresses.empty()) return absl::NotFoundError("There is no code at " + Hex(address) + ".");
  const int64_t first = std::ranges::lower_bound(addresses, address) - addresses.begin() +
                        arguments.value("instructionOffset", 0);
  Json instructions = Json::array();
  for (int64_t i = first; i < first + count; ++i) {
    const int64_t nearest = std::clamp<int64_t>(i, 0, std::ssize(addresses) - 1);
    Json& described =
        instructions.emplace_back(Json{{"address", Hex(addresses[nearest] + i - nearest)}});
    if (i != nearest) {
      described.update({{"instruction", ""}, {"presentationHint", "invalid"}});
      continue;
    }
    const v1::Disassembly::Instruction& one = code.instructions(static_cast<int>(i));
    described["instruction"] = one.text();
    if (i == 0 && !one.function().empty()) described["symbol"] = one.function();
    if (one.has_place()) {
      described.update(
          {{"location", SourceOf(one.place())}, {"line", peer_.ToItsLine(one.place().line())}});
    }
  }
  return Json{{"instructions", instructions}};
}

}  // namespace jdbg::dap
