#ifndef JDBG_RECORDER_PRELOAD_GUARD_H_
#define JDBG_RECORDER_PRELOAD_GUARD_H_

#include <optional>

#include "recorder/preload/guarded_block.h"
#include "recorder/preload/recording.h"

namespace jdbg::recorder {

// `--guard`: allocates and frees in the driver's place, within a budget of extra memory. Any thread
// may call it. Zeroed memory is a valid one.
class Guard {
 public:
  void Start(Recording& recording, CheckContext& context);

  // Zero if the driver is to have the program's own call.
  Handle Allocate(const MemoryRequest& request);
  // With a stream, after its work. Unset if the driver is to have the call.
  std::optional<Result> Free(Handle address, std::optional<Handle> stream);

  // The live one that holds the address.
  std::optional<GuardedBlock> Find(Handle address);
  // Or whose padding or hole does.
  std::optional<GuardedBlock> FindReaching(Handle address);

  // Closes what the launch points into, if that has been freed in a stream's order.
  void BeforeLaunch(const LaunchEntry& launch);
  // Looks at every pattern. Unless it `must`, only if that has not taken much time so far.
  void Scan(bool must);
  // The context is gone.
  void Forget();

 private:
  enum class State { kLive, kFreed, kClosed };
  struct Entry {
    GuardedBlock block;
    State state;
    // For one that is freed, and may still be in use. With none, the whole context must finish.
    Handle event;
    // Counts up with each change of state.
    uint64_t order;
    // A graph of PyTorch's uses it even after its free.
    bool is_kept;
  };

  std::optional<GuardedBlock> Place(const MemoryRequest& request);
  Entry* FindEntry(Handle address);
  template <typename Test>
  Entry* FindOldest(const Test& test);
  void SetState(Entry& entry, State state);
  void Check(const Entry& entry);
  void Close(Entry& entry);
  void Remove(Entry& entry);
  // Closes those that the GPU is done with, and waits for more if they take too much room.
  void CloseFreed(uint64_t finished_order = 0);
  // Removes the oldest of the closed ones.
  void Trim(bool needs_memory);
  size_t Budget(size_t eighths) const;

  Recording* recording_;
  CheckContext* context_;
  pthread_mutex_t mutex_;
  std::array<Entry, 8192> entries_;
  size_t count_;
  uint64_t order_;
  size_t extra_bytes_;
  // Of the entries in the state kFreed.
  std::atomic<size_t> freed_bytes_;

  // The patterns were whole after the launches up to this one.
  uint64_t clean_after_;
  int64_t start_nanoseconds_;
  int64_t scan_nanoseconds_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_GUARD_H_
