#include "client/lib/symbols/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <elf.h>
#include <re2/re2.h>
#include "base/bytes.h"

namespace jdbg {
namespace {

constexpr absl::string_view kMagic = "\x50\xed\x55\xba";
constexpr uint16_t kPtx = 1;
constexpr uint16_t kCubin = 2;
constexpr uint64_t kPackedWithLz4 = 0x2000;
constexpr uint64_t kPackedWithZstd = 0x8000;
constexpr uint64_t kMaxUnpackedBytes = uint64_t{1} << 30;

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t size;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  // With its padding.
  uint64_t size;
  uint32_t packed_size;
  uint32_t options;
  uint32_t code_version;
  uint32_t sm;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpacked_size;
};

void AddEntries(absl::string_view rest, std::vector<FatbinEntry>& entries) {
  while (rest.size() >= sizeof(EntryHeader)) {
    const auto header = Load<EntryHeader>(rest);
    if (header.header_size < offsetof(EntryHeader, reserved)) return;
    rest = Slice(rest, header.header_size);
    const bool is_packed = (header.flags & (kPackedWithLz4 | kPackedWithZstd)) != 0;
    if (header.kind == kPtx || header.kind == kCubin) {
      entries.push_back({.is_ptx = header.kind == kPtx,
                         .sm = header.sm,
                         .flags = header.flags,
                         .stored = Slice(rest, 0, is_packed ? header.packed_size : header.size),
                         .unpacked_size = header.unpacked_size});
    }
    rest = Slice(rest, header.size);
  }
}

}  // namespace

int FatbinEntry::CudaVersion() const {
  const std::string cubin = is_ptx ? "" : Unpack().value_or("");
  int major = 0;
  if (RE2::PartialMatch(cubin, RE2(R"(compilation tools, release (\d+))", RE2::Latin1), &major))
    return major;
  // Up to CUDA 12 it is here, as in 114.
  return static_cast<int>(Load<Elf64_Ehdr>(cubin).e_version / 10);
}

std::vector<FatbinEntry> ListFatbinEntries(absl::string_view section) {
  std::vector<FatbinEntry> entries;
  // The linker pads between the fatbins of different objects.
  for (size_t at = section.find(kMagic); at != absl::string_view::npos; at = section.find(kMagic)) {
    const auto header = Load<FatbinHeader>(section, at);
    section = Slice(section, at + std::max<size_t>(header.header_size, sizeof header));
    AddEntries(Slice(section, 0, header.size), entries);
    section = Slice(section, header.size);
  }
  return entries;
}

bool FatbinEntry::is_packed() const { return (flags & (kPackedWithLz4 | kPackedWithZstd)) != 0; }

absl::StatusOr<std::string> FatbinEntry::Unpack() const {
  if (!is_packed()) return std::string(stored);
  const absl::Status damaged = absl::DataLossError("its GPU code cannot be unpacked");
  if (unpacked_size > kMaxUnpackedBytes) return damaged;
  std::string bytes(unpacked_size, '\0');
  const size_t size =
      (flags & kPackedWithZstd) != 0
          ? ZSTD_decompress(bytes.data(), bytes.size(), stored.data(), stored.size())
          : LZ4_decompress_safe(stored.data(), bytes.data(), static_cast<int>(stored.size()),
                                static_cast<int>(bytes.size()));
  if (size != bytes.size()) return damaged;
  return bytes;
}

}  // namespace jdbg
