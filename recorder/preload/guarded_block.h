#ifndef JDBG_RECORDER_PRELOAD_GUARDED_BLOCK_H_
#define JDBG_RECORDER_PRELOAD_GUARDED_BLOCK_H_

#include <optional>

#include "recorder/format.h"
#include "recorder/preload/check_context.h"

namespace jdbg::recorder {

// What the driver gives, and textures need.
inline constexpr size_t kAlignment = 512;

constexpr size_t RoundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

struct MemoryRequest {
  MemoryKind kind;
  size_t bytes;
  // As the driver's call for that kind has them.
  uint32_t flags;
};

// One allocation of the program. It either ends at a hole, where any access faults, or has padding.
// The bytes around it that are mapped all the same have a pattern, which shows a write. Its methods
// need a CheckContext::Scope.
class GuardedBlock {
 public:
  // Zero if such memory can have no hole.
  static size_t PageBytes(const CheckContext& context, const MemoryRequest& request);
  // The most that it takes beyond the request. `page_bytes` is zero for padding.
  static size_t ExtraBytes(size_t bytes, size_t page_bytes);
  static std::optional<GuardedBlock> Allocate(const CheckContext& context,
                                              const MemoryRequest& request, size_t page_bytes);

  Handle address() const { return address_; }
  size_t bytes() const { return bytes_; }
  bool Holds(Handle address) const { return address - address_ < bytes_; }
  // Also its padding or hole.
  bool Reaches(Handle address) const { return address >= address_ && address < end_ + page_bytes_; }
  bool has_hole() const { return page_bytes_ != 0; }
  size_t extra_bytes() const { return ExtraBytes(bytes_, page_bytes_); }
  size_t reserved_bytes() const { return end_ + page_bytes_ - start_; }

  // All but its launches. It then mends the pattern.
  std::optional<Finding> FindWrite(const CheckContext& context) const;

  // Once the GPU is done with it. One with a hole gives its memory back, and becomes a hole itself.
  // One with padding keeps it, and its start gets the pattern too.
  void Close(const CheckContext& context);
  // Gives back all that is left. The end of a context has done a part of that.
  void Destroy(bool has_context);

 private:
  struct Span {
    FindingKind kind;
    Handle address;
    size_t bytes;
  };

  bool MapOnDevice(int device);
  bool MapOnHost(uint32_t flags);
  bool AllocatePadded(uint32_t flags);
  void Unmap(bool has_context) const;

  Span Front() const;
  Span Back() const { return {FindingKind::kOverrun, address_ + bytes_, end_ - address_ - bytes_}; }
  bool Copy(const CheckContext& context, const Span& span, char* buffer, bool writes) const;
  bool Fill(const CheckContext& context, const Span& span) const;

  MemoryKind kind_;
  Handle address_;
  size_t bytes_;
  // What is mapped.
  Handle start_;
  Handle end_;
  size_t page_bytes_;
  bool is_closed_;
  bool has_pattern_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_GUARDED_BLOCK_H_
