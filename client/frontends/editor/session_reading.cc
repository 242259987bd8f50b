// The operations of a Session that look at a stopped program.

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/frontends/editor/session.h"
#include "client/lib/arrays/array_files.h"

namespace jdbg::editor {
namespace {

int Bounded(uint32_t number, int limit = INT32_MAX) {
  return static_cast<int>(std::min<uint32_t>(number, limit));
}

int PageSize(uint32_t count) {
  return count == 0 ? debug::Inspector::kMaxItems : Bounded(count, debug::Inspector::kMaxItems);
}

absl::StatusOr<uint64_t> ParseAddress(const std::string& text) {
  if (uint64_t address = 0; absl::SimpleHexAtoi(text, &address)) return address;
  return absl::InvalidArgumentError("'" + text + "' is no address\nGive one such as 0x7f10.");
}

}  // namespace

absl::StatusOr<v1::ThreadList> Session::ListThreads() {
  const Turn turn(turn_);
  v1::ThreadList list;
  *list.mutable_focus() = Encode(survey_.focus.thread);
  // For a GPU dump, cuda-gdb makes one up.
  if (plan_.options.dump && plan_.options.dump->is_gpu) return list;
  for (const debug::CpuThread& thread : survey_.threads) {
    v1::ThreadList::CpuThread& entry = *list.add_cpu_threads();
    entry.set_id(thread.id);
    entry.set_name(ValidUtf8(thread.name));
  }
  return list;
}

absl::StatusOr<v1::Stack> Session::GetStack(const v1::StackRequest& request) {
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  ASSIGN_OR_RETURN(
      const std::vector<debug::Frame> frames,
      debugger_->inspector().Stack(Decode(request.thread(), survey_.focus.thread),
                                   Bounded(request.start()), PageSize(request.count())));
  v1::Stack stack;
  for (uint32_t level = request.start(); const debug::Frame& frame : frames) {
    v1::Stack::Entry& entry = *stack.add_frames();
    entry.set_level(level++);
    entry.set_function(ValidUtf8(frame.function));
    entry.set_address(ValidUtf8(frame.address));
    if (frame.source) *entry.mutable_place() = places_.Encode(*frame.source);
  }
  return stack;
}

absl::StatusOr<std::vector<debug::Variable>> Session::ReadScope(const debug::FrameRef& frame,
                                                                v1::VariablesRequest::Scope scope) {
  debug::Inspector& inspector = debugger_->inspector();
  if (scope == v1::VariablesRequest::REGISTERS) return inspector.Registers(frame);
  if (scope != v1::VariablesRequest::GPU_THREAD) return inspector.Locals(frame);
  ASSIGN_OR_RETURN(const auto values,
                   inspector.Evaluate(frame, {"threadIdx", "blockIdx", "blockDim", "gridDim"}));
  std::vector<debug::Variable> variables;
  for (const absl::StatusOr<debug::Variable>& value : values) {
    RETURN_IF_ERROR(value.status());
    variables.push_back(*value);
  }
  return variables;
}

absl::StatusOr<v1::VariableList> Session::ListVariables(const v1::VariablesRequest& request) {
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  const debug::FrameRef frame = FrameOf(request);
  ASSIGN_OR_RETURN(const std::vector<debug::Variable> variables,
                   request.has_parent() ? debugger_->inspector().Children(frame, request.parent(),
                                                                          Bounded(request.start()),
                                                                          PageSize(request.count()))
                                        : ReadScope(frame, request.scope()));
  v1::VariableList list;
  for (const debug::Variable& variable : variables) *list.add_variables() = Encode(variable);
  return list;
}

absl::StatusOr<v1::Variable> Session::Evaluate(const v1::EvaluateRequest& request) {
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  ASSIGN_OR_RETURN(const auto values,
                   debugger_->inspector().Evaluate(FrameOf(request), {request.expression()}));
  RETURN_IF_ERROR(values.front().status());
  return Encode(*values.front());
}

absl::StatusOr<v1::Memory> Session::ReadMemory(const v1::MemoryRequest& request) {
  ASSIGN_OR_RETURN(const uint64_t address, ParseAddress(request.address()));
  if (request.size() > kMaxMemoryBytes) {
    return absl::InvalidArgumentError("that is more than 1 MiB of memory\nRead it in parts.");
  }
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  RETURN_IF_ERROR(LendFocus(survey_.focus));
  v1::Memory memory;
  // The range may run past the end of what is mapped.
  std::string& data = *memory.mutable_data();
  for (uint64_t size = request.size(); size > 0;
       size = std::min<uint64_t>(size, request.size() - data.size())) {
    const uint64_t next = address + data.size();
    const auto read = debugger_->ReadArray(
        {.expression = Hex(next), .sizes = {absl::StrCat(size)}, .type = arrays::NumberType()});
    if (read.ok()) {
      data += read->array.bytes;
    } else if (size > RestOfPage(next)) {
      size = std::max(size / 2, RestOfPage(next));
    } else if (data.empty()) {
      return read.status();
    } else {
      break;
    }
  }
  return memory;
}

absl::StatusOr<v1::Disassembly> Session::Disassemble(const v1::DisassembleRequest& request) {
  ASSIGN_OR_RETURN(const uint64_t address, ParseAddress(request.address()));
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  ASSIGN_OR_RETURN(
      const std::vector<debug::Instruction> instructions,
      debugger_->inspector().Disassemble(Decode(request.thread(), survey_.focus.thread), address));
  v1::Disassembly disassembly;
  for (const auto& [text, place] : instructions) {
    v1::Disassembly::Instruction& entry = *disassembly.add_instructions();
    entry.set_address(ValidUtf8(place.address));
    entry.set_text(ValidUtf8(text));
    entry.set_function(ValidUtf8(place.function));
    if (place.source) *entry.mutable_place() = places_.Encode(*place.source);
  }
  return disassembly;
}

absl::StatusOr<v1::Completions> Session::Complete(const v1::CommandRequest& request) {
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  RETURN_IF_ERROR(debugger_->inspector().Select(FrameOf(request)));
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, debugger_->Complete(request.command()));
  v1::Completions completions;
  for (const std::string& line : lines) completions.add_lines(ValidUtf8(line));
  return completions;
}

absl::StatusOr<v1::GpuThreadGroups> Session::GroupGpuThreads() {
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  RETURN_IF_ERROR(LendFocus(survey_.focus));
  ASSIGN_OR_RETURN(const std::vector<debug::ThreadGroup> groups, debugger_->GroupThreads());
  v1::GpuThreadGroups message;
  for (const debug::ThreadGroup& group : groups) {
    v1::GpuThreadGroups::Group& entry = *message.add_groups();
    entry.set_kernel(ValidUtf8(group.kernel));
    if (const auto& source = group.place.source ? group.place.source : group.called_from) {
      *entry.mutable_place() = places_.Encode(*source);
    }
    entry.set_address(ValidUtf8(group.place.address));
    entry.set_count(group.count);
    *entry.mutable_first() =
        Encode(debug::ThreadRef{.gpu = group.first, .kernel = group.kernel_number});
    entry.set_has_focus(group.has_focus);
  }
  return message;
}

absl::StatusOr<v1::Comparison> Session::CompareGpuThreads(const v1::CompareRequest& request) {
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  RETURN_IF_ERROR(LendFocus(FrameOf(request)));
  ASSIGN_OR_RETURN(const debug::Comparison comparison,
                   debugger_->CompareThreads(request.expression(), request.whole_block()
                                                                       ? debug::Neighbours::kBlock
                                                                       : debug::Neighbours::kWarp));
  return Encode(comparison);
}

absl::StatusOr<v1::ArraySummary> Session::ReadArray(const v1::ArrayRequest& request) {
  debug::ArrayRequest wanted{.expression = request.expression(),
                             .sizes = {request.sizes().begin(), request.sizes().end()},
                             .pitch = request.pitch()};
  if (!request.type().empty()) {
    ASSIGN_OR_RETURN(wanted.type, arrays::NumberType::Named(request.type()));
  }
  if (!request.save_to().empty()) RETURN_IF_ERROR(arrays::CheckFileName(request.save_to()));
  ASSIGN_OR_RETURN(const Turn turn, TakeTurnAtStop());
  RETURN_IF_ERROR(LendFocus(FrameOf(request)));
  ASSIGN_OR_RETURN(const debug::ReadArrayResult read, debugger_->ReadArray(wanted));
  if (!request.save_to().empty()) RETURN_IF_ERROR(arrays::Save(read.array, request.save_to()));
  return Encode(read);
}

}  // namespace jdbg::editor
