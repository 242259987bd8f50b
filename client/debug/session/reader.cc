#include "client/debug/session/reader.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/backend.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/expressions.h"
#include "client/debug/inspect/gpu_views.h"
#include "client/debug/inspect/queries.h"
#include "client/lib/arrays/array.h"
#include "client/lib/arrays/array_files.h"

namespace jdbg::debug {
namespace {

int Bounded(uint32_t number, int limit = INT32_MAX) {
  return static_cast<int>(std::min<uint32_t>(number, limit));
}

int PageSize(uint32_t count) {
  return count == 0 ? Inspector::kMaxItems : Bounded(count, Inspector::kMaxItems);
}

absl::StatusOr<uint64_t> ParseAddress(const std::string& text) {
  if (uint64_t address = 0; absl::SimpleHexAtoi(text, &address)) return address;
  return absl::InvalidArgumentError("'" + text + "' is not an address\nGive one such as 0x7f10.");
}

// A warp runs on past its fault. So the line of the fault goes on top, with the variables of the
// nearest frame in its file.
v1::Stack WithFaultFrame(const v1::Stack& real, const v1::Fault& fault) {
  const auto nearest = std::ranges::find_if(real.frames(), [&](const v1::Stack::Entry& frame) {
    return Path(frame.place().file()).filename() == Path(fault.location().file()).filename();
  });
  if (real.frames().empty() ||
      (nearest == real.frames().begin() && nearest->place().line() == fault.location().line())) {
    return real;
  }
  v1::Stack stack;
  v1::Stack::Entry& top = *stack.add_frames();
  if (nearest != real.frames().end()) top = *nearest;
  top.set_is_fault(true);
  top.set_is_library(false);
  if (top.function().empty()) top.set_function(fault.kernel());
  top.set_address(fault.frames().empty() ? "" : fault.frames(0).pc());
  top.mutable_place()->set_file(fault.has_source()
                                    ? std::filesystem::absolute(fault.source().path()).string()
                                    : fault.location().file());
  top.mutable_place()->set_line(fault.location().line());
  top.mutable_place()->set_is_here(fault.has_source());
  stack.MergeFrom(real);
  return stack;
}

}  // namespace

absl::StatusOr<v1::ThreadList> Reader::ListThreads(const Empty& /*request*/) {
  v1::ThreadList list;
  *list.mutable_focus() = Encode(inspector_.focus().thread);
  // For a GPU dump, cuda-gdb makes one up.
  if (core_.subject().kind == Subject::Kind::kGpuDump) return list;
  for (const CpuThread& thread : inspector_.threads()) {
    v1::ThreadList::CpuThread& entry = *list.add_cpu_threads();
    entry.set_id(thread.id);
    entry.set_name(thread.name);
  }
  return list;
}

absl::StatusOr<v1::Stack> Reader::GetStack(const v1::StackRequest& request) {
  const std::optional<v1::Fault>& fault = stops_.fault();
  const ThreadRef& focus = inspector_.focus().thread;
  if (!request.with_fault_frame() || !fault || !fault->has_location() ||
      !stops_.faulted_thread().gpu || Decode(request.thread(), focus) != stops_.faulted_thread())
    return ReadStack(request);
  v1::StackRequest whole;
  *whole.mutable_thread() = request.thread();
  ASSIGN_OR_RETURN(v1::Stack stack, ReadStack(whole));
  stack = WithFaultFrame(stack, *fault);
  auto& frames = *stack.mutable_frames();
  frames.erase(frames.begin(), frames.begin() + Bounded(request.start(), frames.size()));
  frames.erase(frames.begin() + std::min(PageSize(request.count()), frames.size()), frames.end());
  return stack;
}

absl::StatusOr<v1::Stack> Reader::ReadStack(const v1::StackRequest& request) {
  if (const ThreadRef thread = Decode(request.thread(), inspector_.focus().thread);
      !thread.gpu && core_.libraries().has_unread() && inspector_.Select({thread}).ok())
    core_.libraries().LoadForStack();
  ASSIGN_OR_RETURN(const std::vector<Frame> frames,
                   inspector_.Stack(Decode(request.thread(), inspector_.focus().thread),
                                    Bounded(request.start()), PageSize(request.count())));
  v1::Stack stack;
  for (uint32_t level = request.start(); const Frame& frame : frames) {
    v1::Stack::Entry& entry = *stack.add_frames();
    entry.set_level(level++);
    entry.set_function(frame.function);
    entry.set_address(frame.address);
    entry.set_is_library(!IsUsersFrame(frame));
    if (frame.source) *entry.mutable_place() = core_.sources().Encode(*frame.source);
  }
  return stack;
}

absl::StatusOr<std::vector<Variable>> Reader::ReadScope(const FrameRef& frame,
                                                        v1::VariablesRequest::Scope scope) {
  if (scope == v1::VariablesRequest::REGISTERS) return inspector_.Registers(frame);
  if (scope != v1::VariablesRequest::GPU_THREAD) return inspector_.Locals(frame);
  ASSIGN_OR_RETURN(const auto values,
                   inspector_.Evaluate(frame, {"threadIdx", "blockIdx", "blockDim", "gridDim"}));
  std::vector<Variable> variables;
  for (const absl::StatusOr<Variable>& value : values) {
    RETURN_IF_ERROR(value.status());
    variables.push_back(*value);
  }
  return variables;
}

absl::StatusOr<v1::VariableList> Reader::ListVariables(const v1::VariablesRequest& request) {
  const FrameRef frame = FrameOf(request, inspector_.focus());
  ASSIGN_OR_RETURN(const std::vector<Variable> variables,
                   request.has_parent()
                       ? inspector_.Children(frame, request.parent(), Bounded(request.start()),
                                             PageSize(request.count()))
                       : ReadScope(frame, request.scope()));
  v1::VariableList list;
  for (const Variable& variable : variables) {
    core_.output().ReviewValue(variable.value);
    *list.add_variables() = Encode(variable);
  }
  return list;
}

absl::StatusOr<v1::Variable> Reader::Evaluate(const v1::EvaluateRequest& request) {
  if (request.has_no_side_effects() && HasSideEffect(request.expression()))
    return absl::InvalidArgumentError(
        "A hover cannot assign or call a function. Use the debug console.");
  const Breakpoints::QuietLogPoints quiet(core_.breakpoints(), request.expression());
  ASSIGN_OR_RETURN(const auto values, inspector_.Evaluate(FrameOf(request, inspector_.focus()),
                                                          {request.expression()}));
  // A hover may be over any word.
  if (!request.has_no_side_effects() && core_.libraries().MayHaveCaused(values.front().status()) &&
      core_.libraries().LoadAll())
    return Evaluate(request);
  if (FrameOf(request, inspector_.focus()).thread.gpu) {
    v1::EvaluateRequest named = request;
    named.set_expression(
        NameSharedVariable(core_.channel(), request.expression(), values.front().status()));
    if (!named.expression().empty()) return Evaluate(named);
  }
  RETURN_IF_ERROR(values.front().status());
  return Encode(*values.front());
}

absl::StatusOr<v1::Memory> Reader::ReadMemory(const v1::MemoryRequest& request) {
  ASSIGN_OR_RETURN(const uint64_t address, ParseAddress(request.address()));
  if (request.size() > kMaxMemoryBytes) {
    return absl::InvalidArgumentError("that is more than 1 MiB of memory\nRead it in parts.");
  }
  RETURN_IF_ERROR(inspector_.Select(inspector_.focus()));
  v1::Memory memory;
  // The range may run past the end of what is mapped.
  std::string& data = *memory.mutable_data();
  for (uint64_t size = request.size(); size > 0;
       size = std::min<uint64_t>(size, request.size() - data.size())) {
    const uint64_t next = address + data.size();
    const auto read = ReadNumbers(
        {.expression = Hex(next), .sizes = {absl::StrCat(size)}, .type = arrays::NumberType()});
    if (read.ok()) {
      data += read->array.bytes;
    } else if (!absl::IsCancelled(read.status()) && size > RestOfPage(next)) {
      size = std::max(size / 2, RestOfPage(next));
    } else if (absl::IsCancelled(read.status()) || data.empty()) {
      return read.status();
    } else {
      break;
    }
  }
  return memory;
}

absl::StatusOr<v1::Disassembly> Reader::Disassemble(const v1::DisassembleRequest& request) {
  ASSIGN_OR_RETURN(const uint64_t address, ParseAddress(request.address()));
  ASSIGN_OR_RETURN(
      const std::vector<Instruction> instructions,
      inspector_.Disassemble(Decode(request.thread(), inspector_.focus().thread), address));
  v1::Disassembly disassembly;
  for (const auto& [text, place] : instructions) {
    v1::Disassembly::Instruction& entry = *disassembly.add_instructions();
    entry.set_address(place.address);
    entry.set_text(text);
    entry.set_function(place.function);
    if (place.source) *entry.mutable_place() = core_.sources().Encode(*place.source);
  }
  return disassembly;
}

absl::StatusOr<v1::GpuThreadGroups> Reader::GroupGpuThreads(const Empty& /*request*/) {
  RETURN_IF_ERROR(core_.RequireCuda());
  RETURN_IF_ERROR(inspector_.Select(inspector_.focus()));
  ASSIGN_OR_RETURN(const std::vector<ThreadGroup> groups, GroupThreads(core_.channel()));
  v1::GpuThreadGroups message;
  for (const ThreadGroup& group : groups) {
    v1::GpuThreadGroups::Group& entry = *message.add_groups();
    entry.set_kernel(group.kernel);
    if (const auto& source = group.place.source ? group.place.source : group.called_from) {
      *entry.mutable_place() = core_.sources().Encode(*source);
    }
    entry.set_address(group.place.address);
    entry.set_count(group.count);
    *entry.mutable_first() = Encode(ThreadRef{.gpu = group.first, .kernel = group.kernel_number});
    entry.set_has_focus(group.has_focus);
  }
  return message;
}

absl::StatusOr<v1::Comparison> Reader::CompareGpuThreads(const v1::CompareRequest& request) {
  RETURN_IF_ERROR(core_.RequireCuda());
  RETURN_IF_ERROR(inspector_.Select(FrameOf(request, inspector_.focus())));
  ASSIGN_OR_RETURN(const Comparison comparison,
                   CompareThreads(core_.channel(), request.expression(),
                                  request.whole_block() ? Neighbours::kBlock : Neighbours::kWarp));
  return Encode(comparison);
}

absl::StatusOr<v1::ArraySummary> Reader::ReadArray(const v1::ArrayRequest& request) {
  ArrayRequest wanted{.expression = request.expression(),
                      .sizes = {request.sizes().begin(), request.sizes().end()},
                      .pitch = request.pitch()};
  if (!request.type().empty()) {
    ASSIGN_OR_RETURN(wanted.type, arrays::NumberType::Named(request.type()));
  }
  if (!request.save_to().empty()) RETURN_IF_ERROR(arrays::CheckFileName(request.save_to()));
  RETURN_IF_ERROR(inspector_.Select(FrameOf(request, inspector_.focus())));
  ASSIGN_OR_RETURN(wanted.expression, core_.pointers().Reach(wanted.expression));
  ASSIGN_OR_RETURN(const ReadArrayResult read, ReadNumbers(wanted));
  if (!request.save_to().empty())
    RETURN_IF_ERROR(arrays::Save(read.array, folder_ / request.save_to()));
  return Encode(read);
}

absl::StatusOr<ReadArrayResult> Reader::ReadNumbers(const ArrayRequest& request) {
  return debug::ReadArray(core_.channel(), core_.file_reader(),
                          core_.subject().scratch_folder / "array", request);
}

}  // namespace jdbg::debug
