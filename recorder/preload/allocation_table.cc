#include "recorder/preload/allocation_table.h"

#include "recorder/preload/host_process.h"

namespace jdbg::recorder {

uint32_t& AllocationTable::FindLink(const RecordingFile& file, uint64_t address) {
  uint32_t* link = &buckets_[Mix(0, address) % buckets_.size()];
  while (*link != 0 && file.allocations[*link].address != address) link = &next_[*link];
  return *link;
}

void AllocationTable::Add(RecordingFile& file, uint64_t address, uint64_t bytes, MemoryKind kind,
                          StackId stack) {
  // A context's end frees its memory with no call.
  Free(file, address, order_, {});
  uint32_t index = 0;
  if (used_ + 1 < kMaxAllocations) {
    index = ++used_;
  } else if (freed_begin_ != freed_end_) {
    index = freed_[freed_begin_++ % freed_.size()];
  } else {
    file.header.lacks_allocations = 1;
    return;
  }
  file.allocations[index] = {.address = address,
                             .bytes = bytes,
                             .made_after = file.header.launch_count,
                             .freed_after = kNotFreed,
                             .made = stack,
                             .kind = kind,
                             .order = ++order_};
  next_[index] = 0;
  FindLink(file, address) = index;
}

void AllocationTable::Free(RecordingFile& file, uint64_t address, uint32_t count, StackId stack) {
  uint32_t& link = FindLink(file, address);
  if (link == 0 || file.allocations[link].order > count) return;
  file.allocations[link].freed = stack;
  file.allocations[link].freed_after = file.header.launch_count;
  freed_[freed_end_++ % freed_.size()] = link;
  link = next_[link];
}

uint64_t AllocationTable::BytesFrom(const RecordingFile& file, uint64_t address) {
  if (const uint32_t index = FindLink(file, address); index != 0)
    return file.allocations[index].bytes;
  const AllocationEntry* found = nullptr;
  for (uint32_t index = 1; index <= used_; ++index) {
    const AllocationEntry& entry = file.allocations[index];
    if (entry.freed_after == kNotFreed && address - entry.address < entry.bytes &&
        (found == nullptr || entry.order > found->order))
      found = &entry;
  }
  return found == nullptr ? 0 : found->address + found->bytes - address;
}

}  // namespace jdbg::recorder
