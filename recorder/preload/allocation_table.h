#ifndef JDBG_RECORDER_PRELOAD_ALLOCATION_TABLE_H_
#define JDBG_RECORDER_PRELOAD_ALLOCATION_TABLE_H_

#include "recorder/format.h"

namespace jdbg::recorder {

// Keeps every live allocation, and with the room that is left, those that were freed last. Zeroed
// memory is a valid, empty one.
class AllocationTable {
 public:
  void Add(RecordingFile& file, uint64_t address, uint64_t bytes, MemoryKind kind, StackId stack);
  // Does nothing unless one of the first `count` allocations is live at this address.
  void Free(RecordingFile& file, uint64_t address, uint32_t count, StackId stack);
  // To the end of the live one that holds the address. Zero if there is none.
  uint64_t BytesFrom(const RecordingFile& file, uint64_t address);
  uint32_t count() const { return order_; }

 private:
  // The link to the live entry at this address, or else the end of its chain.
  uint32_t& FindLink(const RecordingFile& file, uint64_t address);

  // A hash table of the live ones.
  std::array<uint32_t, kMaxAllocations> buckets_;
  std::array<uint32_t, kMaxAllocations> next_;
  // A ring of the freed ones, the oldest first.
  std::array<uint32_t, kMaxAllocations> freed_;
  uint32_t freed_begin_;
  uint32_t freed_end_;
  uint32_t used_;
  uint32_t order_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_ALLOCATION_TABLE_H_
