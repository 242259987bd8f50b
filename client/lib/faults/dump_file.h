#ifndef JDBG_CLIENT_LIB_FAULTS_DUMP_FILE_H_
#define JDBG_CLIENT_LIB_FAULTS_DUMP_FILE_H_

// The container of a CUDA core dump: an ELF file whose sections are tables that point to their
// parents. cudacoredump.h, which comes with cuda-gdb, describes it.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/bytes.h"
#include "base/status.h"

namespace jdbg::faults {

// Returns fewer bytes where the file ends. Read piece by piece, a dump of any size takes little
// memory.
using ReadBytes = std::function<std::string(uint64_t offset, uint64_t size)>;

enum class DumpKind { kGpu, kCpu };

// From the file's first 64 bytes. An error says what the file is instead, after the word "is".
absl::StatusOr<DumpKind> IdentifyDump(absl::string_view header, uint64_t file_size);

// The section types, less SHT_LOUSER.
enum class Part : uint32_t {
  kManagedMemory = 1,
  kGlobalMemory = 2,
  kLocalMemory = 3,
  kSharedMemory = 4,
  kRegisters = 5,
  kLoadedCubin = 7,
  kCallStack = 8,
  kDevices = 9,
  kContexts = 10,
  kSms = 11,
  kGrids = 12,
  kBlocks = 13,
  kWarps = 14,
  kLanes = 15,
  kModules = 16,
  kPredicates = 17,
  kParameters = 18,
  kUniformRegisters = 19,
  kUniformPredicates = 20,
  kMetadata = 22,
};

class DumpFile {
 public:
  struct Section {
    uint32_t index = 0;
    uint64_t address = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t entry_size = 0;
    // The table, and the entry in it, that this belongs to.
    uint32_t parent = 0;
    uint32_t parent_entry = 0;
  };

  static absl::StatusOr<DumpFile> Open(ReadBytes read, uint64_t file_size);

  // For any part but a lane's own.
  const std::vector<Section>& All(Part part) const;
  // These give an empty section for one that is missing.
  Section At(uint32_t index) const;
  Section Child(Part part, uint32_t parent, uint32_t parent_entry) const;

  std::string Bytes(const Section& section, uint64_t limit = UINT64_MAX) const;
  std::string Name(uint64_t string_offset) const;

  // Entries grow from one driver to the next, so the section says how long they are.
  template <typename Entry>
  Entry EntryOf(const Section& table, uint64_t index) const {
    if (table.entry_size == 0 || index >= table.size / table.entry_size) return {};
    return Load<Entry>(read_(table.offset + index * table.entry_size,
                             std::min<uint64_t>(table.entry_size, sizeof(Entry))));
  }
  template <typename Entry>
  std::vector<Entry> Entries(const Section& table, uint64_t max_count) const {
    std::vector<Entry> entries;
    if (table.entry_size == 0 || table.entry_size > kMaxEntryBytes) return entries;
    const std::string bytes = Bytes(table, max_count * table.entry_size);
    for (size_t at = 0; at + table.entry_size <= bytes.size(); at += table.entry_size) {
      entries.push_back(Load<Entry>(Slice(bytes, at, table.entry_size)));
    }
    return entries;
  }

 private:
  static constexpr uint64_t kMaxEntryBytes = 1024;

  explicit DumpFile(ReadBytes read) : read_(std::move(read)) {}

  // Calls `visit` for `count` sections from `first`.
  void ScanTable(uint64_t first, uint64_t count,
                 const std::function<void(uint32_t type, const Section&)>& visit) const;
  void Add(uint32_t type, const Section& section);

  ReadBytes read_;
  uint64_t file_size_ = 0;
  uint64_t table_offset_ = 0;
  Section strings_;
  std::map<Part, std::vector<Section>> parts_;
  std::map<uint32_t, Section> by_index_;
  std::map<std::tuple<Part, uint32_t, uint32_t>, uint32_t> children_;
  // A full GPU has a million sections, nearly all of single lanes. For each table of lanes this has
  // only the first and last index of those, and they are read again when needed.
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> lane_sections_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_DUMP_FILE_H_
