#include "recorder/preload/guarded_block.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "recorder/preload/driver_calls.h"

namespace jdbg::recorder {
namespace {

// As a float it is tiny and negative, so that clamping, adding and scaling all change it.
constexpr char kPattern = static_cast<char>(0xa5);
using SpanBuffer = std::array<char, 2 * kAlignment>;

void* AsPointer(Handle address) { return reinterpret_cast<void*>(address); }  // NOLINT

void* MapNothing(Handle address, size_t bytes) {
  return mmap(AsPointer(address), bytes, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address == 0 ? 0 : MAP_FIXED), -1, 0);
}

size_t PaddedBytes(size_t bytes) { return RoundUp(bytes, kAlignment) + kAlignment; }

}  // namespace

size_t GuardedBlock::PageBytes(const CheckContext& context, const MemoryRequest& request) {
  if (request.kind == MemoryKind::kDevice) return context.facts().page_bytes;
  const bool can_pin = request.kind == MemoryKind::kPinned &&
                       context.facts().shares_host_addresses &&
                       request.flags < driver::kWriteCombined;
  return can_pin ? getpagesize() : 0;
}

size_t GuardedBlock::ExtraBytes(size_t bytes, size_t page_bytes) {
  if (page_bytes != 0) return RoundUp(bytes, page_bytes) - bytes;
  // The driver gives a large allocation whole pages, so padding may take one more.
  constexpr size_t kLargePage = 2 << 20;
  const size_t padded = PaddedBytes(bytes);
  const bool takes_page =
      padded > kLargePage / 2 && (bytes <= kLargePage / 2 || padded > RoundUp(bytes, kLargePage));
  return takes_page ? kLargePage : padded - bytes;
}

std::optional<GuardedBlock> GuardedBlock::Allocate(const CheckContext& context,
                                                   const MemoryRequest& request,
                                                   size_t page_bytes) {
  GuardedBlock block{};
  block.kind_ = request.kind;
  block.bytes_ = request.bytes;
  block.page_bytes_ = page_bytes;
  const bool is_made = page_bytes == 0 ? block.AllocatePadded(request.flags)
                       : request.kind == MemoryKind::kDevice
                           ? block.MapOnDevice(context.facts().device)
                           : block.MapOnHost(request.flags);
  if (!is_made) return std::nullopt;
  block.address_ = page_bytes == 0 ? block.start_ : block.end_ - RoundUp(request.bytes, kAlignment);
  block.has_pattern_ = block.Fill(context, block.Front()) && block.Fill(context, block.Back());
  if (block.has_pattern_ || block.has_hole()) return block;
  block.Destroy(true);
  return std::nullopt;
}

bool GuardedBlock::MapOnDevice(int device) {
  const size_t mapped = RoundUp(bytes_, page_bytes_);
  const driver::MemoryProperties properties{.device = device};
  const driver::MemoryAccess access{.device = device};
  uint64_t memory = 0;
  if (driver::create_memory(&memory, mapped, &properties, 0) != 0) return false;
  const bool is_reserved = driver::reserve_addresses(&start_, mapped + page_bytes_, 0, 0, 0) == 0;
  const bool is_mapped = is_reserved && driver::map(start_, mapped, 0, memory, 0) == 0;
  // The mapping keeps it.
  driver::release_memory(memory);
  end_ = start_ + mapped;
  if (is_mapped && driver::set_access(start_, mapped, &access, 1) == 0) return true;
  is_closed_ = !is_mapped;
  if (is_reserved) Destroy(true);
  return false;
}

bool GuardedBlock::MapOnHost(uint32_t flags) {
  const size_t mapped = RoundUp(bytes_, page_bytes_);
  void* const memory = MapNothing(0, mapped + page_bytes_);
  if (memory == MAP_FAILED) return false;
  start_ = reinterpret_cast<Handle>(memory);
  end_ = start_ + mapped;
  // Shared, as the driver's own is: after a fork, a private page would be copied at the next write.
  if (mmap(memory, mapped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
          memory &&
      driver::pin(start_, mapped, flags | driver::kPortable | driver::kDeviceMap) == 0)
    return true;
  munmap(memory, reserved_bytes());
  return false;
}

bool GuardedBlock::AllocatePadded(uint32_t flags) {
  const size_t padded = PaddedBytes(bytes_);
  const Result result = kind_ == MemoryKind::kDevice ? driver::allocate(&start_, padded)
                        : kind_ == MemoryKind::kManaged
                            ? driver::allocate_managed(&start_, padded, flags)
                            : driver::allocate_pinned(&start_, padded, flags);
  end_ = start_ + padded;
  return result == 0;
}

GuardedBlock::Span GuardedBlock::Front() const {
  if (is_closed_) return {FindingKind::kWriteAfterFree, address_, std::min(bytes_, kAlignment)};
  const size_t bytes = std::min<size_t>(address_ - start_, kAlignment);
  return {FindingKind::kUnderrun, address_ - bytes, bytes};
}

bool GuardedBlock::Copy(const CheckContext& context, const Span& span, char* buffer,
                        bool writes) const {
  if (span.bytes == 0) return true;
  void* const memory = AsPointer(span.address);
  if (kind_ == MemoryKind::kPinned) {
    std::memcpy(writes ? memory : buffer, writes ? buffer : memory, span.bytes);
    return true;
  }
  // In the GPU's turn, this fails where a plain access would crash.
  if (kind_ == MemoryKind::kManaged && !context.facts().shares_managed_memory) {
    const iovec ours{buffer, span.bytes};
    const iovec theirs{memory, span.bytes};
    return (writes ? process_vm_writev : process_vm_readv)(getpid(), &ours, 1, &theirs, 1, 0) ==
           static_cast<ssize_t>(span.bytes);
  }
  const Result result =
      writes ? driver::copy_to_device(span.address, buffer, span.bytes, context.stream())
             : driver::copy_to_host(buffer, span.address, span.bytes, context.stream());
  return result == 0 && driver::wait_for_stream(context.stream()) == 0;
}

bool GuardedBlock::Fill(const CheckContext& context, const Span& span) const {
  SpanBuffer buffer;
  buffer.fill(kPattern);
  return Copy(context, span, buffer.data(), /*writes=*/true);
}

std::optional<Finding> GuardedBlock::FindWrite(const CheckContext& context) const {
  if (!has_pattern_) return std::nullopt;
  for (const Span& span : {Back(), Front()}) {
    SpanBuffer buffer;
    if (!Copy(context, span, buffer.data(), /*writes=*/false)) continue;
    const std::string_view seen(buffer.data(), span.bytes);
    const size_t first = seen.find_first_not_of(kPattern);
    if (first == std::string_view::npos) continue;
    Fill(context, span);
    return Finding{.kind = span.kind,
                   .place = span.address + first,
                   .count = seen.find_last_not_of(kPattern) + 1 - first,
                   .allocation = address_};
  }
  return std::nullopt;
}

void GuardedBlock::Unmap(bool has_context) const {
  if (kind_ == MemoryKind::kDevice) {
    driver::unmap(start_, end_ - start_);
    return;
  }
  if (has_context) driver::unpin(start_);
  MapNothing(start_, end_ - start_);
}

void GuardedBlock::Close(const CheckContext& context) {
  is_closed_ = true;
  if (has_hole()) Unmap(true);
  has_pattern_ = !has_hole() && Fill(context, Front());
}

void GuardedBlock::Destroy(bool has_context) {
  if (!has_hole()) {
    if (has_context)
      (kind_ == MemoryKind::kPinned ? driver::free_pinned : driver::free_device)(start_);
    return;
  }
  if (!is_closed_) Unmap(has_context);
  if (kind_ == MemoryKind::kDevice) {
    driver::free_addresses(start_, reserved_bytes());
  } else {
    munmap(AsPointer(start_), reserved_bytes());
  }
}

}  // namespace jdbg::recorder
