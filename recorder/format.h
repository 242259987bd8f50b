#ifndef JDBG_RECORDER_FORMAT_H_
#define JDBG_RECORDER_FORMAT_H_

// A recording: one file of a fixed size for each process that uses CUDA. The process maps it, so it
// is whole whenever that dies. The layout is the same on every CPU. An index of zero means unknown.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace jdbg::recorder {

// The file is "recording.PID.N", beside the library. N counts the programs that had this PID.
inline constexpr const char* kRecordingPrefix = "recording.";
// "jdbgrec1". The last letter is the format's version.
inline constexpr uint64_t kRecordingMagic = 0x316365726762646a;

inline constexpr uint32_t kMaxLaunches = 4096;
inline constexpr uint32_t kMaxGraphNodes = 2048;
inline constexpr uint32_t kMaxRefusals = 128;
inline constexpr uint32_t kMaxKernels = 4096;
inline constexpr uint32_t kMaxAllocations = 16384;
inline constexpr uint32_t kMaxStreams = 64;
inline constexpr uint32_t kMaxFrames = 65536;
inline constexpr uint32_t kMaxTextBytes = 1 << 20;
inline constexpr uint32_t kMaxParameters = 29;
inline constexpr uint32_t kMaxArgumentBytes = 432;
// Of one stack, for native code and for Python each.
inline constexpr uint32_t kMaxDepth = 96;

// Stacks share their outer frames, as a tree.
struct FrameEntry {
  uint32_t caller;
  // "BUILD-ID PATH" of a module, or "FUNCTION PATH" for Python.
  uint32_t text;
  // An address in that module, or a line.
  uint32_t place;
};

// The innermost frames.
struct StackId {
  bool operator==(const StackId&) const = default;

  uint32_t native;
  uint32_t python;
};

struct Parameter {
  uint16_t offset;
  uint16_t size;
};

struct KernelEntry {
  // Mangled.
  uint32_t name;
  // The driver has accepted a launch of it.
  uint32_t has_run;
  // The first ones, as far as they are known.
  uint32_t parameter_count;
  std::array<Parameter, kMaxParameters> parameters;
};

inline constexpr uint32_t kWholeGraph = UINT32_MAX;

struct LaunchEntry {
  // From 1, and zero while the entry is written. For a refusal, how often it happened.
  uint64_t number;
  // For a graph's node, the id of its capture.
  uint64_t stream;
  // The graph that a node is in.
  uint64_t graph;
  // The executable graph that was launched, or that a node is in.
  uint64_t executable;
  // Or kWholeGraph.
  uint32_t kernel;
  // A CUresult.
  uint32_t result;
  StackId stack;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t shared_bytes;
  uint32_t argument_bytes;
  // As the GPU gets them.
  std::array<char, kMaxArgumentBytes> arguments;
};

struct RefusalEntry {
  LaunchEntry launch;
  // The thread's next launch had the same arguments, and was accepted.
  uint64_t next_is_alike;
};

// What is kept of a kernel's last refusal once the table of refusals is full, so that a kernel that
// never ran is not missed.
struct ShortRefusal {
  uint32_t result;
  StackId stack;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t shared_bytes;
};

enum class MemoryKind : uint32_t { kNone, kDevice, kManaged, kPinned, kRegistered };

inline constexpr uint64_t kNotFreed = UINT64_MAX;

struct AllocationEntry {
  uint64_t address;
  uint64_t bytes;
  // How many launches there had been by then.
  uint64_t made_after;
  uint64_t freed_after;
  StackId made;
  StackId freed;
  MemoryKind kind;
  // Counts up, so it tells the latest of those at one address.
  uint32_t order;
};

// The launches in this stream are known to have finished, up to this number.
struct StreamEntry {
  uint64_t stream;
  uint64_t finished;
};

// A list of these words, with commas, turns the checks on.
inline constexpr const char* kChecksVariable = "JDBG_CHECKS";
inline constexpr const char* kGuardCheck = "guard";
inline constexpr const char* kNanCheck = "nan";
// PyTorch's own allocator hides where a tensor ends.
inline constexpr const char* kNoTorchCacheVariable = "PYTORCH_NO_CUDA_MEMORY_CACHING";
// Set under a sanitizer.
inline constexpr const char* kSanitizedVariable = "JDBG_SANITIZED";

enum class FindingKind : uint32_t {
  kNone,
  kOverrun,
  kUnderrun,
  kWriteAfterFree,
  kNan,
  kInfinity,
  kNegativeInfinity,
  // A copy or a memset that goes past the end. It has not been made.
  kLongCopy,
};

// The bug that a check has found.
struct Finding {
  FindingKind kind;
  // For a bad number: its pointer's position among the arguments, from 1.
  uint32_t argument;
  // The first bad byte, or for a bad number, its index from that pointer.
  uint64_t place;
  // Of bytes or numbers.
  uint64_t count;
  // The start of the allocation that a bad byte belongs to.
  uint64_t allocation;
  // One of these launches did it, if any launch did.
  uint64_t first_launch;
  uint64_t last_launch;
};

// Why a check has not covered an allocation or a launch in full.
enum class Gap : uint32_t {
  // These allocations have padding, and no hole.
  kNoDeviceHoles,
  kNoHostHoles,
  kManaged,
  kNoRoomForHole,
  // These have neither.
  kNoRoomForPadding,
  kOtherAllocator,
  kOtherContext,
  // The driver has refused to share one that has a hole.
  kNotShared,
  // These are never freed.
  kPyTorchGraph,
  // Launches.
  kGraph,
};
inline constexpr uint32_t kMaxGaps = 15;

struct CheckTable {
  uint32_t is_on;
  // How often each was the case.
  std::array<uint32_t, kMaxGaps> gaps;
  Finding finding;
  // By kernel: it may have written a NaN unseen.
  std::array<uint8_t, kMaxKernels> unchecked_kernels;
};

struct Header {
  uint64_t magic;
  uint64_t launch_count;
  uint64_t node_count;
  // Every launch up to this number has finished.
  uint64_t finished;
  // The first CUresult that says that a kernel has faulted. No launch is recorded after it.
  uint32_t fault;
  uint32_t refusal_count;
  // A table was full, so something is missing.
  uint32_t lacks_allocations;
  uint32_t lacks_stacks;
};

struct RecordingFile {
  Header header;
  std::array<StreamEntry, kMaxStreams> streams;
  // Rings, in which an entry's place is its number modulo their size.
  std::array<LaunchEntry, kMaxLaunches> launches;
  std::array<LaunchEntry, kMaxGraphNodes> nodes;
  std::array<RefusalEntry, kMaxRefusals> refusals;
  std::array<KernelEntry, kMaxKernels> kernels;
  std::array<AllocationEntry, kMaxAllocations> allocations;
  std::array<FrameEntry, kMaxFrames> frames;
  // Strings that end in a zero byte. An index is an offset.
  std::array<char, kMaxTextBytes> text;
  // By kernel.
  std::array<ShortRefusal, kMaxKernels> short_refusals;
  CheckTable checks;
  // The call of a finding of kLongCopy.
  StackId long_copy;
};
// Bundles keep recordings, so a table may only be added at the end. One that a file lacks is empty.
inline constexpr std::array<size_t, 4> kRecordingSizes = {6'490'160, 6'654'000, 6'658'208,
                                                          sizeof(RecordingFile)};
static_assert(offsetof(RecordingFile, short_refusals) == kRecordingSizes[0]);
static_assert(offsetof(RecordingFile, checks) == kRecordingSizes[1]);
static_assert(offsetof(RecordingFile, long_copy) == kRecordingSizes[2]);

// A call that waits for it has returned.
constexpr bool HasFinished(const RecordingFile& file, const LaunchEntry& launch) {
  return launch.number <= file.header.finished ||
         std::ranges::any_of(file.streams, [&](const StreamEntry& entry) {
           return entry.stream == launch.stream && launch.number <= entry.finished;
         });
}

// These leave the context broken, and every later call returns them.
constexpr bool IsKernelFault(uint32_t result) {
  return result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719);
}

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_FORMAT_H_
