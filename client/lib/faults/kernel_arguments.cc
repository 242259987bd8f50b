#include "client/lib/faults/kernel_arguments.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "base/text.h"
#include "client/lib/faults/gpu_state.h"
#include "client/lib/symbols/names.h"
#include "recorder/signature.h"

namespace jdbg::faults {
namespace {

using recorder::AllocationEntry;
using recorder::MemoryKind;
using TypeKind = recorder::PlainType::Kind;

// "4,000 bytes"
std::string GroupedBytes(uint64_t bytes) {
  std::string digits = std::to_string(bytes);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits + (bytes == 1 ? " byte" : " bytes");
}

// " at main.cu:7", or " at :7" in the same file as `before`.
std::string AtPlace(const Frames& frames, const Frames& before = {}) {
  if (frames.empty() || !frames[0].has_location())
    return frames.empty() || frames[0].function().empty() ? ""
                                                          : " in " + Shorten(frames[0].function());
  const v1::SourceLocation& place = frames[0].location();
  const bool is_same_file = !before.empty() && before[0].location().file() == place.file();
  return absl::StrCat(" at ", is_same_file ? "" : Path(place.file()).filename().string(), ":",
                      place.line());
}

std::string FormatNumber(TypeKind kind, absl::string_view bytes) {
  if (kind == TypeKind::kReal)
    return absl::StrCat(bytes.size() == sizeof(float) ? Load<float>(bytes) : Load<double>(bytes));
  const auto value = Load<uint64_t>(bytes);
  if (kind == TypeKind::kUnsigned || bytes.empty() || bytes.size() > sizeof value)
    return absl::StrCat(value);
  const size_t unused_bits = 8 * (sizeof value - bytes.size());
  return absl::StrCat(static_cast<int64_t>(value << unused_bits) >> unused_bits);
}

}  // namespace

v1::Allocation KernelArguments::Describe(const AllocationEntry& entry) const {
  v1::Allocation allocation;
  allocation.set_bytes(entry.bytes);
  allocation.set_address(Hex(entry.address));
  const auto add = [&](recorder::StackId stack, Frames& frames) {
    for (const v1::Frame& frame : recording_.Frames(stack)) *frames.Add() = frame;
    frames_.ResolveCall(frames);
  };
  add(entry.made, *allocation.mutable_frames());
  const char* const kind = entry.kind == MemoryKind::kDevice    ? ""
                           : entry.kind == MemoryKind::kManaged ? " of managed memory"
                                                                : " of pinned host memory";
  std::string& text = *allocation.mutable_description();
  text = absl::StrCat(GroupedBytes(entry.bytes), kind, ", allocated", AtPlace(allocation.frames()));
  if (entry.freed_after < number_) {
    add(entry.freed, *allocation.mutable_freed_frames());
    absl::StrAppend(&text, ", freed", AtPlace(allocation.freed_frames(), allocation.frames()));
  }
  return allocation;
}

bool KernelArguments::DescribePointer(uint64_t address, v1::KernelArgument& argument) const {
  argument.set_value(Hex(address));
  // A pointer to the end is as common as one into the middle.
  const AllocationEntry* entry = Find(address);
  if (entry == nullptr) entry = Find(address, 1);
  const bool is_on_host = IsInAny(host_memory_, address);
  // The program may have got a freed address back from malloc.
  if (entry != nullptr && !(is_on_host && entry->freed_after < number_)) {
    *argument.mutable_allocation() = Describe(*entry);
    const uint64_t offset = address - entry->address;
    argument.set_memory(absl::StrCat(offset == 0 ? "" : GroupedBytes(offset) + " into ",
                                     argument.allocation().description()));
  } else if (is_on_host) {
    argument.set_memory("host memory");
  }
  return !argument.memory().empty();
}

// A struct, or a parameter of an extern "C" kernel.
void KernelArguments::AddOther(const v1::KernelArgument& argument, absl::string_view bytes,
                               v1::HostLaunch& launch) const {
  constexpr size_t kWord = sizeof(uint64_t);
  v1::KernelArgument& whole = *launch.add_arguments() = argument;
  if (bytes.size() == kWord && DescribePointer(Load<uint64_t>(bytes), whole)) return;
  if (bytes.size() <= kWord) return whole.set_value(Hex(Load<uint64_t>(bytes)));
  whole.set_value("{...}");
  for (size_t at = 0; at + kWord <= bytes.size(); at += kWord) {
    v1::KernelArgument field;
    field.set_position(argument.position());
    field.set_offset(at);
    // Padding may hold anything that was on the stack.
    if (DescribePointer(Load<uint64_t>(bytes, at), field) && field.has_allocation())
      *launch.add_arguments() = field;
  }
}

void KernelArguments::AddTo(const recorder::LaunchEntry& entry, v1::HostLaunch& launch) const {
  std::vector<std::string> types;
  recorder::ForEachParameterType(launch.kernel(),
                                 [&](std::string_view type) { types.emplace_back(type); });
  const recorder::KernelEntry& kernel = recording_.KernelOf(entry);
  for (uint32_t i = 0; i < kernel.parameter_count; ++i) {
    const auto [offset, size] = kernel.parameters[i];
    const absl::string_view bytes = Slice(recorder::Reader::ArgumentsOf(entry), offset, size);
    v1::KernelArgument argument;
    argument.set_position(i + 1);
    if (i < types.size()) argument.set_type(types[i]);
    const TypeKind kind = recorder::FindPlainType(argument.type()).kind;
    if (bytes.empty() || (bytes.size() < size && kind != TypeKind::kOther)) break;
    if (kind == TypeKind::kOther) {
      AddOther(argument, bytes, launch);
      continue;
    }
    if (kind != TypeKind::kPointer) {
      argument.set_value(FormatNumber(kind, bytes));
    } else if (const auto address = Load<uint64_t>(bytes); !DescribePointer(address, argument)) {
      argument.set_memory(address == 0 ? "null" : "in no allocation that was recorded");
    }
    *launch.add_arguments() = argument;
  }
}

void KernelArguments::AddAllocation(v1::Fault& fault) const {
  // The driver maps memory in pages of this size, so an overrun faults within it.
  constexpr uint64_t kGpuPageBytes = 2 << 20;
  if (uint64_t address = 0; fault.access().space() == "global" &&
                            absl::SimpleHexAtoi(fault.access().address(), &address)) {
    if (const AllocationEntry* const entry = Find(address)) {
      *fault.mutable_allocation() = Describe(*entry);
      return;
    }
    uint64_t nearest = kGpuPageBytes;
    for (const v1::KernelArgument& argument : fault.launch().arguments()) {
      uint64_t start = 0;
      if (!absl::SimpleHexAtoi(argument.allocation().address(), &start) ||
          address - start - argument.allocation().bytes() > nearest)
        continue;
      nearest = address - start - argument.allocation().bytes();
      *fault.mutable_allocation() = argument.allocation();
    }
    return;
  }
  for (const v1::KernelArgument& argument : fault.launch().arguments()) {
    if (fault.kind() == v1::Fault::ILLEGAL_ADDRESS && !argument.allocation().freed_frames().empty())
      *fault.mutable_allocation() = argument.allocation();
  }
}

}  // namespace jdbg::faults
