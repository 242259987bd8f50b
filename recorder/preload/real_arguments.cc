#include "recorder/preload/real_arguments.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "recorder/preload/host_process.h"
#include "recorder/signature.h"

namespace jdbg::recorder {
namespace {

bool IsInteger(std::string_view type) {
  const PlainType::Kind kind = FindPlainType(type).kind;
  if (kind == PlainType::Kind::kSigned || kind == PlainType::Kind::kUnsigned) return true;
  // As in uchar4.
  if (type.empty() || type.back() < '1' || type.back() > '4') return false;
  type.remove_suffix(1);
  if (type.starts_with('u')) type.remove_prefix(1);
  return type == "char" || type == "short" || type == "int" || type == "long";
}

// Calls `visit` with each word of the argument. Returns false if the recording lacks a part of it.
template <typename Visit>
bool ForEachWord(const Recording& recording, const LaunchEntry& launch, uint32_t index,
                 const Visit& visit) {
  const KernelEntry& kernel = recording.file().kernels[launch.kernel];
  if (index >= kernel.parameter_count) return false;
  const size_t end = size_t{kernel.parameters[index].offset} + kernel.parameters[index].size;
  if (end > launch.argument_bytes) return false;
  for (size_t at = kernel.parameters[index].offset; at + sizeof(Handle) <= end;
       at += sizeof(Handle))
    visit(Peek<Handle>(reinterpret_cast<Handle>(&launch.arguments[at])));
  return true;
}

bool MayHavePointer(Recording& recording, const LaunchEntry& launch, uint32_t index) {
  bool has_pointer = false;
  const auto look = [&](Handle word) {
    has_pointer = has_pointer || recording.BytesFrom(word) != 0;
  };
  return !ForEachWord(recording, launch, index, look) || has_pointer;
}

}  // namespace

bool RealArguments::ReadSignature(Recording& recording, const LaunchEntry& launch,
                                  Signature& signature) {
  const RecordingFile& file = recording.file();
  // A program need not have loaded it, and the kernel's name says what its pointers are.
  char* const name =
      Demangle(&file.text[file.kernels[launch.kernel].name], dlopen("libstdc++.so.6", RTLD_LAZY));
  if (name == nullptr) return false;
  bool is_whole = true;
  uint32_t count = 0;
  const bool has_list = ForEachParameterType(name, [&](std::string_view type) {
    const uint32_t index = count++;
    const std::string_view pointee = FindPointee(type);
    if (pointee.empty()) {
      if (FindPlainType(type).size != 0 || !MayHavePointer(recording, launch, index)) return;
      is_whole = false;
      if (index < kMaxParameters) signature.structs |= uint32_t{1} << index;
    } else if (pointee.ends_with("* const") || index >= kMaxParameters) {
      is_whole = false;
    } else if (!pointee.ends_with(" const")) {
      const RealType real = FindRealType(pointee);
      signature.pointers[signature.count++] = {static_cast<uint8_t>(index), real.size,
                                               real.exponent_bits};
      is_whole &= real.size != 0 || IsInteger(pointee);
    }
  });
  std::free(name);
  return has_list && is_whole;
}

RealBuffers RealArguments::Find(Recording& recording, const LaunchEntry& launch,
                                void* const* parameters) {
  Signature& signature = signatures_[launch.kernel];
  if (!signature.is_read && !ReadSignature(recording, launch, signature))
    recording.NoteUnchecked(launch.kernel);
  signature.is_read = true;
  const std::span pointers(signature.pointers.data(), signature.count);
  if (parameters == nullptr && !pointers.empty()) {
    recording.NoteUnchecked(launch.kernel);
    return {};
  }
  const auto address_of = [&](const Pointer& pointer) {
    return Peek<Handle>(reinterpret_cast<Handle>(parameters[pointer.index]));
  };
  size_t count = 0;
  for (const Pointer& pointer : pointers) {
    const Handle address = address_of(pointer);
    if (pointer.size == 0 || address == 0) continue;
    uint64_t bytes = address % pointer.size == 0 ? recording.BytesFrom(address) : 0;
    if (bytes == 0) recording.NoteUnchecked(launch.kernel);
    // One allocation may hold several buffers, and another's integers may look like NaNs.
    const auto end_at = [&](Handle other) {
      if (other > address) bytes = std::min<uint64_t>(bytes, other - address);
    };
    for (const Pointer& other : pointers) end_at(address_of(other));
    for (uint32_t left = signature.structs; left != 0; left &= left - 1)
      ForEachWord(recording, launch, std::countr_zero(left), end_at);
    if (bytes >= pointer.size) {
      buffers_[count++] = {address, bytes / pointer.size, pointer.index + 1U, pointer.size,
                           pointer.exponent_bits};
    }
  }
  return {buffers_.data(), count};
}

}  // namespace jdbg::recorder
