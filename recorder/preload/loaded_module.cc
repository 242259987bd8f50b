#include "recorder/preload/loaded_module.h"

#include <link.h>

#include <algorithm>
#include <span>

#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

constinit std::atomic<uint32_t> unload_count = 0;

std::string_view FindBuildId(uintptr_t notes, size_t size) {
  const auto padded = [](size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (uintptr_t at = notes; at + sizeof(ElfW(Nhdr)) <= notes + size;) {
    const auto note = Peek<ElfW(Nhdr)>(at);
    const uintptr_t content = at + sizeof note + padded(note.n_namesz);
    at = content + padded(note.n_descsz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" && at <= notes + size)
      return {reinterpret_cast<const char*>(content), note.n_descsz};  // NOLINT
  }
  return {};
}

}  // namespace

LoadedModule FindModule(uintptr_t pc) {
  struct Search {
    uintptr_t pc;
    LoadedModule found;
  } search{pc};
  const auto visit = [](dl_phdr_info* module, size_t /*size*/, void* argument) {
    auto& [wanted, found] = *static_cast<Search*>(argument);
    const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
    const auto holds_it = [&, offset = wanted - module->dlpi_addr](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds_it)) return 0;
    found = {.path = module->dlpi_name, .bias = module->dlpi_addr};
    for (const ElfW(Phdr) & segment : segments) {
      const uintptr_t start = found.bias + segment.p_vaddr;
      if (segment.p_type == PT_GNU_EH_FRAME) found.unwind_index = start;
      if (segment.p_type == PT_NOTE && found.build_id.empty())
        found.build_id = FindBuildId(start, segment.p_memsz);
    }
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

uint32_t UnloadCount() { return unload_count.load(std::memory_order_relaxed); }

JDBG_EXPORT int dlclose(void* handle) noexcept {
  static constinit Next<int(void*)> next("dlclose");
  const int result = next.get()(handle);
  ++unload_count;
  return result;
}

}  // namespace jdbg::recorder
