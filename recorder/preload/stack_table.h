#ifndef JDBG_RECORDER_PRELOAD_STACK_TABLE_H_
#define JDBG_RECORDER_PRELOAD_STACK_TABLE_H_

#include <climits>

#include "recorder/format.h"
#include "recorder/preload/stack_walker.h"

namespace jdbg::recorder {

// Puts each distinct text and stack into a recording once. Zeroed memory is a valid, empty one.
class StackTable {
 public:
  // These return zero for what does not fit.
  uint32_t AddText(RecordingFile& file, const char* text);
  StackId AddOwnStack(RecordingFile& file);

 private:
  struct Seen {
    uint64_t hash;
    uint32_t frame;
  };

  uint32_t AddNativeStack(RecordingFile& file);
  uint32_t AddPythonStack(RecordingFile& file);
  FrameEntry DescribeCall(RecordingFile& file, uintptr_t return_address);
  // Adds the first `count` of `chain_`.
  uint32_t AddChain(RecordingFile& file, size_t count);

  StackWalker walker_;
  uint32_t unload_count_;
  // By the hash of a whole stack, so that a repeated one costs one look.
  std::array<Seen, 16384> seen_;
  // Hash tables that are never more than half full.
  std::array<uint32_t, size_t{2} * kMaxFrames> frames_;
  std::array<uint32_t, 32768> texts_;
  uint32_t frame_count_;
  uint32_t text_count_;
  uint32_t text_bytes_;
  // Here and not on the program's stack, which may be small.
  std::array<FrameEntry, kMaxDepth> chain_;
  std::array<char, PATH_MAX> line_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_STACK_TABLE_H_
