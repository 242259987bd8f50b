#include "recorder/preload/variants.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "recorder/preload/host_process.h"
#include "recorder/variant_format.h"

namespace jdbg::recorder {
namespace {

// What nvcc makes for each source, and gives to the runtime before main().
struct FatbinWrapper {
  static constexpr uint32_t kMagic = 0x466243b1;

  uint32_t magic;
  uint32_t version;
  const FatbinStart* fatbin;
};

struct Taken {
  const void* start;
  size_t bytes;
  const Taken* next;
};
constinit std::atomic<const Taken*> taken = nullptr;

bool Holds(const dl_phdr_info& module, uint32_t type, uintptr_t address, size_t bytes) {
  for (size_t i = 0; i < module.dlpi_phnum; ++i) {
    const ElfW(Phdr)& part = module.dlpi_phdr[i];
    const uintptr_t offset = address - module.dlpi_addr - part.p_vaddr;
    if (part.p_type == type && offset < part.p_memsz && bytes <= part.p_memsz - offset) return true;
  }
  return false;
}

void TakeVariant(const dl_phdr_info& module, FatbinWrapper& wrapper) {
  const auto address = reinterpret_cast<uintptr_t>(wrapper.fatbin);
  if (Holds(module, PT_GNU_RELRO, reinterpret_cast<uintptr_t>(&wrapper), sizeof wrapper) ||
      !Holds(module, PT_LOAD, address, sizeof(FatbinStart)) ||
      wrapper.fatbin->magic != kFatbinMagic ||
      !Holds(module, PT_LOAD, address, wrapper.fatbin->bytes()))
    return;
  const std::string_view original(reinterpret_cast<const char*>(wrapper.fatbin),
                                  wrapper.fatbin->bytes());
  VariantPath path;
  // A library may have gigabytes of others, which must not be read.
  if (!FindInVariants(NameOfSize(original.size()).data(), path) || access(path.data(), F_OK) != 0 ||
      !FindInVariants(NameOfVariant(original).data(), path))
    return;
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const auto bytes = static_cast<size_t>(lseek(file, 0, SEEK_END));
  void* const variant = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  auto* const entry = static_cast<Taken*>(MapMemory(sizeof(Taken)));
  if (variant == MAP_FAILED || entry == nullptr) return;
  wrapper.fatbin = static_cast<const FatbinStart*>(variant);
  *entry = {variant, bytes, taken};
  taken = entry;
  if (FindInVariants(kVariantLoadedName, path)) close(creat(path.data(), 0600));
}

int VisitModule(dl_phdr_info* module, size_t /*size*/, void* caller) {
  if (!Holds(*module, PT_LOAD, reinterpret_cast<uintptr_t>(caller), 1)) return 0;
  for (size_t i = 0; i < module->dlpi_phnum; ++i) {
    const ElfW(Phdr)& part = module->dlpi_phdr[i];
    if (part.p_type != PT_LOAD || (part.p_flags & PF_W) == 0) continue;
    const uintptr_t start = module->dlpi_addr + part.p_vaddr;
    for (uintptr_t at = start + (0 - start) % alignof(FatbinWrapper);
         at + sizeof(FatbinWrapper) <= start + part.p_filesz; at += alignof(FatbinWrapper)) {
      auto& wrapper = *reinterpret_cast<FatbinWrapper*>(at);  // NOLINT
      if (wrapper.magic == FatbinWrapper::kMagic) TakeVariant(*module, wrapper);
    }
  }
  return 1;
}

}  // namespace

bool FindInVariants(const char* name, VariantPath& path) {
  const char* const prefix = std::getenv(kVariantsVariable);
  return prefix != nullptr && std::snprintf(path.data(), path.size(), "%s%s", prefix, name) > 0;
}

bool IsInVariant(const char* kernel) {
  for (const Taken* one = taken; one != nullptr; one = one->next) {
    if (memmem(one->start, one->bytes, kernel, std::strlen(kernel) + 1) != nullptr) return true;
  }
  return false;
}

// Each program and library calls this, for gprof, just before its own constructors. Every version
// of the runtime, static or shared, learns of the GPU's code in those.
JDBG_EXPORT void __gmon_start__() {
  if (std::getenv(kVariantsVariable) == nullptr) return;
  const KeepErrno keep;
  dl_iterate_phdr(VisitModule, __builtin_return_address(0));
}

}  // namespace jdbg::recorder
