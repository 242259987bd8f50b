#include "client/lib/faults/dump_file.h"

#include <elf.h>

#include "absl/strings/match.h"
#include "base/text.h"

namespace jdbg::faults {
namespace {

constexpr uint64_t kSectionsPerRead = 4096;
// A lane has four, and a warp 32 lanes.
constexpr uint32_t kMaxSectionsOfWarp = 1024;
constexpr uint64_t kMaxNameBytes = 512;

absl::Status CutShort() {
  return absl::DataLossError(
      "a GPU dump that was cut short\nCopy it again, or take it again. If "
      "CUDA_COREDUMP_GENERATION_FLAGS has skip_global_memory, add skip_constbank_memory.");
}

bool IsOfOneLane(Part part) {
  return part == Part::kLocalMemory || part == Part::kRegisters || part == Part::kPredicates ||
         part == Part::kCallStack;
}

}  // namespace

absl::StatusOr<DumpKind> IdentifyDump(absl::string_view header, uint64_t file_size) {
  const auto refuse = [](const std::string& what) {
    return absl::InvalidArgumentError(what +
                                      "\nGive a CUDA dump (.nvcudmp), or a bundle of `jdbg run`.");
  };
  if (header.empty()) return refuse("empty");
  if (absl::StartsWith(header, "\x1f\x8b") || absl::StartsWith(header, "\xfd\x37zXZ")) {
    return refuse("compressed with gzip or xz; unpack it first");
  }
  if (!absl::StartsWith(header, ELFMAG))
    return refuse("not a dump: it does not begin as an ELF file does");
  // A 32-bit core file has its type and machine at the same places.
  const auto elf = Load<Elf64_Ehdr>(header);
  if (header.size() < sizeof elf) return refuse("an ELF file that was cut short");
  if (elf.e_type != ET_CORE) return refuse("a program or library, not a dump");
  if (elf.e_machine != EM_CUDA) return DumpKind::kCpu;
  // The table of sections comes last. cuda-gdb crashes on a file that lacks any of it.
  const uint64_t table_size = std::max<uint64_t>(elf.e_shnum, 1) * sizeof(Elf64_Shdr);
  if (elf.e_shoff == 0 || elf.e_shoff > file_size || table_size > file_size - elf.e_shoff)
    return CutShort();
  return DumpKind::kGpu;
}

absl::StatusOr<DumpFile> DumpFile::Open(ReadBytes read, uint64_t file_size) {
  const std::string start = read(0, sizeof(Elf64_Ehdr));
  ASSIGN_OR_RETURN(const DumpKind kind, IdentifyDump(start, file_size));
  if (kind == DumpKind::kCpu) {
    return absl::InvalidArgumentError(
        "a CPU core file, not a GPU dump\nOpen it with `jdbg debug PROGRAM --core FILE`.");
  }
  const auto header = Load<Elf64_Ehdr>(start);
  DumpFile dump(std::move(read));
  dump.file_size_ = file_size;
  dump.table_offset_ = header.e_shoff;
  // A count that does not fit the header is in the first section.
  const uint64_t count =
      header.e_shnum != 0
          ? header.e_shnum
          : Load<Elf64_Shdr>(dump.read_(header.e_shoff, sizeof(Elf64_Shdr))).sh_size;
  if (count > (file_size - header.e_shoff) / sizeof(Elf64_Shdr)) return CutShort();
  dump.ScanTable(0, count, std::bind_front(&DumpFile::Add, &dump));
  if (dump.All(Part::kDevices).empty()) {
    return absl::DataLossError(
        "a damaged GPU dump: it lists no GPU\nCopy it again, or take it again.");
  }
  return dump;
}

void DumpFile::ScanTable(uint64_t first, uint64_t count,
                         const std::function<void(uint32_t, const Section&)>& visit) const {
  for (uint64_t done = 0; done < count; done += kSectionsPerRead) {
    const std::string bytes = read_(table_offset_ + (first + done) * sizeof(Elf64_Shdr),
                                    std::min(count - done, kSectionsPerRead) * sizeof(Elf64_Shdr));
    for (size_t i = 0; i < bytes.size() / sizeof(Elf64_Shdr); ++i) {
      const auto header = Load<Elf64_Shdr>(bytes, i * sizeof(Elf64_Shdr));
      if (header.sh_offset > file_size_ || header.sh_size > file_size_ - header.sh_offset) continue;
      visit(header.sh_type,
            {static_cast<uint32_t>(first + done + i), header.sh_addr, header.sh_offset,
             header.sh_size, header.sh_entsize, header.sh_link, header.sh_info});
    }
  }
}

void DumpFile::Add(uint32_t type, const Section& section) {
  // The second table of strings has the sections' names.
  if (type == SHT_STRTAB && strings_.index == 0) strings_ = section;
  if (type <= SHT_LOUSER) return;
  const auto part = static_cast<Part>(type - SHT_LOUSER);
  if (IsOfOneLane(part)) {
    // They come in order, so the last warp is nearly always the one.
    auto range = lane_sections_.empty() ? lane_sections_.end() : std::prev(lane_sections_.end());
    if (range == lane_sections_.end() || range->first != section.parent) {
      range = lane_sections_.try_emplace(section.parent, section.index, 0).first;
    }
    range->second.second = section.index;
    return;
  }
  parts_[part].push_back(section);
  by_index_.emplace_hint(by_index_.end(), section.index, section);
  children_.emplace(std::tuple(part, section.parent, section.parent_entry), section.index);
}

const std::vector<DumpFile::Section>& DumpFile::All(Part part) const {
  static const auto& none = *new std::vector<Section>;
  const auto found = parts_.find(part);
  return found == parts_.end() ? none : found->second;
}

DumpFile::Section DumpFile::At(uint32_t index) const {
  const auto found = by_index_.find(index);
  return found == by_index_.end() ? Section() : found->second;
}

DumpFile::Section DumpFile::Child(Part part, uint32_t parent, uint32_t parent_entry) const {
  if (!IsOfOneLane(part)) {
    const auto found = children_.find({part, parent, parent_entry});
    return found == children_.end() ? Section() : At(found->second);
  }
  Section child;
  const auto range = lane_sections_.find(parent);
  if (range == lane_sections_.end()) return child;
  const auto [first, last] = range->second;
  ScanTable(first, std::min(last - first + 1, kMaxSectionsOfWarp),
            [&](uint32_t type, const Section& section) {
              if (static_cast<Part>(type - SHT_LOUSER) == part && section.parent == parent &&
                  section.parent_entry == parent_entry) {
                child = section;
              }
            });
  return child;
}

std::string DumpFile::Bytes(const Section& section, uint64_t limit) const {
  return read_(section.offset, std::min(section.size, limit));
}

std::string DumpFile::Name(uint64_t string_offset) const {
  if (string_offset >= strings_.size) return "";
  return Printable(StringAt(read_(strings_.offset + string_offset, kMaxNameBytes), 0));
}

}  // namespace jdbg::faults
