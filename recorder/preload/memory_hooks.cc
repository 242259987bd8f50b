#include "recorder/preload/memory_hooks.h"

#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

// `call` is the program's own.
template <typename Call>
Result Allocate(const Real& real, const MemoryRequest& request, Handle* address, const Call& call) {
  Handle guarded = 0;
  if (real.guard() != nullptr && address != nullptr) {
    real.checks->LookAtExit();
    guarded = real.guard()->Allocate(request);
  }
  if (guarded != 0) *address = guarded;
  const Result result = guarded != 0 ? 0 : call();
  if (result == 0 && address != nullptr)
    real.recording.Allocate(*address, request.bytes, request.kind);
  return result;
}

Result NoteUnguarded(const Real& real, Result result, const Handle* address, size_t bytes,
                     MemoryKind kind) {
  if (result != 0) return result;
  real.recording.Allocate(*address, bytes, kind);
  if (real.guard() != nullptr) real.recording.NoteGap(Gap::kOtherAllocator);
  return result;
}

template <typename Call>
Result RecordFree(const Real& real, Handle address, const Call& call) {
  const uint32_t before = real.recording.allocation_count();
  const Result result = call();
  if (result == 0) real.recording.Free(address, before);
  return result;
}

std::optional<GuardedBlock> FindGuarded(const Real& real, Handle address) {
  return real.guard() == nullptr ? std::nullopt : real.guard()->Find(address);
}

void CorrectRange(const Real& real, int attribute, Handle address, void* value) {
  constexpr int kRangeStart = 11;
  constexpr int kRangeSize = 12;
  if (attribute != kRangeStart && attribute != kRangeSize) return;
  if (const std::optional<GuardedBlock> block = FindGuarded(real, address))
    *static_cast<Handle*>(value) = attribute == kRangeStart ? block->address() : block->bytes();
}

}  // namespace

Result OnAllocate(const Real& real, Handle* address, size_t bytes) {
  return Allocate(real, {MemoryKind::kDevice, bytes}, address,
                  [&] { return real(address, bytes); });
}

Result OnAllocateAsync(const Real& real, Handle* address, size_t bytes, Handle stream) {
  const auto call = [&] { return real(address, bytes, stream); };
  if (real.FindCapture(stream) != 0)
    return NoteUnguarded(real, call(), address, bytes, MemoryKind::kDevice);
  return Allocate(real, {MemoryKind::kDevice, bytes}, address, call);
}

// The pool may be one that is shared, or on the host.
Result OnAllocateFromPool(const Real& real, Handle* address, size_t bytes, Word pool, Word stream) {
  return NoteUnguarded(real, real(address, bytes, pool, stream), address, bytes,
                       MemoryKind::kDevice);
}

Result OnAllocateManaged(const Real& real, Handle* address, size_t bytes, uint32_t flags) {
  return Allocate(real, {MemoryKind::kManaged, bytes, flags}, address,
                  [&] { return real(address, bytes, flags); });
}

Result OnAllocateHost(const Real& real, Handle* address, size_t bytes) {
  return OnAllocatePinned(real, address, bytes, 0);
}

Result OnAllocatePinned(const Real& real, Handle* address, size_t bytes, uint32_t flags) {
  return Allocate(real, {MemoryKind::kPinned, bytes, flags}, address,
                  [&] { return real(address, bytes, flags); });
}

Result OnAllocatePitch(const Real& real, Handle* address, size_t* pitch, size_t width,
                       size_t height, uint32_t element) {
  const size_t row = RoundUp(width, kAlignment);
  size_t bytes = 0;
  if (real.guard() != nullptr && pitch != nullptr &&
      (element == 4 || element == 8 || element == 16) &&
      !__builtin_mul_overflow(row, height, &bytes) &&
      Allocate(real, {MemoryKind::kDevice, bytes}, address, [] { return kNotFound; }) == 0) {
    *pitch = row;
    return 0;
  }
  Result result = real(address, pitch, width, height, element);
  if (result != 0 || pitch == nullptr) return result;
  // memcheck pads only plain allocations, so it would miss a row that is read from a neighbour.
  if (IsSanitized() && driver::free_device(*address) == 0)
    result = driver::allocate(address, *pitch * height);
  if (result == 0) real.recording.Allocate(*address, *pitch * height, MemoryKind::kDevice);
  return result;
}

Result OnFree(const Real& real, Handle address) {
  return RecordFree(real, address, [&] {
    const std::optional<Result> guarded =
        real.guard() == nullptr ? std::nullopt : real.guard()->Free(address, std::nullopt);
    return guarded ? *guarded : real(address);
  });
}

Result OnFreeAsync(const Real& real, Handle address, Handle stream) {
  return RecordFree(real, address, [&] {
    const std::optional<Result> guarded =
        real.guard() == nullptr || real.FindCapture(stream) != 0
            ? std::nullopt
            : real.guard()->Free(address, real.ExplicitStream(stream));
    return guarded ? *guarded : real(address, stream);
  });
}

Result OnRegister(const Real& real, Handle address, size_t bytes, Word flags) {
  return NoteUnguarded(real, real(address, bytes, flags), &address, bytes, MemoryKind::kRegistered);
}

Result OnMap(const Real& real, Handle address, size_t bytes, size_t offset, uint64_t memory,
             uint64_t flags) {
  return NoteUnguarded(real, real(address, bytes, offset, memory, flags), &address, bytes,
                       MemoryKind::kDevice);
}

Result OnUnmap(const Real& real, Handle address, Word bytes) {
  return RecordFree(real, address, [&] { return real(address, bytes); });
}

Result OnGetRange(const Real& real, Handle* start, size_t* bytes, Handle address) {
  const std::optional<GuardedBlock> block = FindGuarded(real, address);
  if (!block) return real(start, bytes, address);
  if (start != nullptr) *start = block->address();
  if (bytes != nullptr) *bytes = block->bytes();
  return 0;
}

Result OnGetAttribute(const Real& real, void* value, int attribute, Handle address) {
  const Result result = real(value, attribute, address);
  if (result == 0) CorrectRange(real, attribute, address, value);
  return result;
}

Result OnGetAttributes(const Real& real, uint32_t count, const int* attributes, void* const* values,
                       Handle address) {
  const Result result = real(count, attributes, values, address);
  for (uint32_t i = 0; result == 0 && i < count; ++i)
    CorrectRange(real, attributes[i], address, values[i]);
  return result;
}

// The driver takes only the allocation's own size, or zero for that.
Result OnAttach(const Real& real, Word stream, Handle address, size_t bytes, Word flags) {
  const std::optional<GuardedBlock> block = FindGuarded(real, address);
  return real(stream, address, block && block->bytes() == bytes ? 0 : bytes, flags);
}

Result OnShare(const Real& real, Word handle, Handle address) {
  const Result result = real(handle, address);
  const std::optional<GuardedBlock> block = FindGuarded(real, address);
  if (result != 0 && block && block->has_hole()) real.recording.NoteGap(Gap::kNotShared);
  return result;
}

}  // namespace jdbg::recorder
