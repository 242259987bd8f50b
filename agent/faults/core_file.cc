#include "agent/faults/core_file.h"

#include <fcntl.h>
#include <link.h>
#include <sys/procfs.h>

#include <algorithm>

#include <cstring>
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/faults/memory_map.h"
#include "agent/faults/recorder_install.h"

namespace jdbg::agent {
namespace {

#if defined(__x86_64__)
constexpr int kMachine = EM_X86_64;
#elif defined(__aarch64__)
constexpr int kMachine = EM_AARCH64;
#else
constexpr int kMachine = EM_ARM;
#endif

constexpr uint64_t kMaxStackBytes = 8 << 20;
constexpr uint64_t kMaxMappingBytes = 4 << 20;
constexpr uint64_t kMaxDataBytes = 64 << 20;
constexpr uint64_t kPageBytes = 4096;
constexpr size_t kMaxSegments = 4096;

template <typename Plain>
absl::string_view BytesOf(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void AddNote(uint32_t type, absl::string_view content, std::string& notes) {
  const ElfW(Nhdr) header{5, static_cast<uint32_t>(content.size()), type};
  absl::StrAppend(&notes, BytesOf(header), absl::string_view("CORE\0\0\0\0", 8), content);
  notes.resize((notes.size() + 3) / 4 * 4);
}

// Tells a debugger which files to load where.
std::string ListFiles(const std::vector<Mapping>& mappings) {
  std::string ranges;
  std::string names;
  uintptr_t count = 0;
  for (const Mapping& mapping : mappings) {
    if (!absl::StartsWith(mapping.name, "/") || mapping.access.back() != 'p') continue;
    // It is gone by the time a debugger looks, and the agent provides it anew.
    if (IsRecorder(mapping.name)) continue;
    ++count;
    for (const uintptr_t number : {mapping.start, mapping.end, mapping.offset / kPageBytes}) {
      absl::StrAppend(&ranges, BytesOf(number));
    }
    names += mapping.name + '\0';
  }
  return absl::StrCat(BytesOf(count), BytesOf(uintptr_t{kPageBytes}), ranges, names);
}

// The parts of memory that are worth their size.
std::vector<Mapping> ChooseMemory(std::vector<Mapping> mappings, uint64_t stack_pointer) {
  uint64_t data_bytes = 0;
  for (Mapping& mapping : mappings) {
    uint64_t size = 0;
    if (mapping.Holds(stack_pointer)) {
      mapping.start = std::max(mapping.start, (stack_pointer / kPageBytes - 1) * kPageBytes);
      size = kMaxStackBytes;
    } else if (mapping.access == "rw-p" && mapping.name.empty()) {
      size = data_bytes < kMaxDataBytes ? kMaxMappingBytes : 0;
      data_bytes += std::min(size, mapping.end - mapping.start);
    } else if (mapping.access.front() == 'r' && mapping.access.back() == 'p' &&
               !absl::StartsWith(mapping.name, "[vvar")) {
      // The loader's tables are in small read-only parts. Of code, the first page has the build-id.
      const bool is_large_and_unchanged =
          mapping.access[1] != 'w' && mapping.end - mapping.start > 16 * kPageBytes;
      size = !is_large_and_unchanged ? kMaxMappingBytes : mapping.offset == 0 ? kPageBytes : 0;
    }
    mapping.end = std::min(mapping.end, mapping.start + size);
  }
  std::erase_if(mappings, [](const Mapping& mapping) { return mapping.start == mapping.end; });
  if (mappings.size() > kMaxSegments) mappings.resize(kMaxSegments);
  return mappings;
}

ElfW(Ehdr) MakeHeader(size_t segments) {
  ElfW(Ehdr)
      header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                         sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
             .e_type = ET_CORE,
             .e_machine = kMachine,
             .e_version = EV_CURRENT};
  header.e_phoff = header.e_ehsize = sizeof header;
  header.e_phentsize = sizeof(ElfW(Phdr));
  header.e_phnum = segments;
  return header;
}

}  // namespace

absl::Status WriteCoreFile(const ThreadState& state, int signal, const Path& file) {
  const pid_t thread = state.thread;
  elf_prstatus status{};
  status.pr_pid = thread;
  status.pr_cursig = static_cast<int16_t>(signal);
  std::memcpy(&status.pr_reg, state.registers.data(), sizeof status.pr_reg);
  const Path process = absl::StrCat("/proc/", thread);
  const std::vector<Mapping> all = ReadMemoryMap(thread);
  std::string notes;
  AddNote(NT_PRSTATUS, BytesOf(status), notes);
  AddNote(NT_AUXV, ReadFile(process / "auxv").value_or(""), notes);
  AddNote(NT_FILE, ListFiles(all), notes);

  const std::vector<Mapping> chosen = ChooseMemory(all, state.stack_pointer());
  std::string headers(BytesOf(MakeHeader(chosen.size() + 1)));
  uint64_t offset = headers.size() + (chosen.size() + 1) * sizeof(ElfW(Phdr));
  const auto add_segment = [&](uint32_t type, uint64_t address, uint64_t size) {
    ElfW(Phdr) segment{.p_type = type};
    segment.p_flags = PF_R | PF_W;
    segment.p_offset = std::exchange(offset, offset + size);
    segment.p_vaddr = address;
    segment.p_filesz = size;
    segment.p_memsz = type == PT_LOAD ? size : 0;
    absl::StrAppend(&headers, BytesOf(segment));
  };
  add_segment(PT_NOTE, 0, notes.size());
  for (const Mapping& mapping : chosen)
    add_segment(PT_LOAD, mapping.start, mapping.end - mapping.start);

  ASSIGN_OR_RETURN(const Fd memory, OpenFile(process / "mem", O_RDONLY));
  ASSIGN_OR_RETURN(const Fd output, OpenFile(file, O_WRONLY | O_CREAT | O_TRUNC, 0600));
  bool is_written = WriteAll(output.get(), headers + notes);
  for (const Mapping& mapping : chosen) {
    // What cannot be read stays zero.
    std::string bytes(mapping.end - mapping.start, '\0');
    std::ignore =
        pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(mapping.start));
    is_written = is_written && WriteAll(output.get(), bytes);
  }
  return is_written ? absl::OkStatus() : ErrnoError("write " + file.string());
}

}  // namespace jdbg::agent
