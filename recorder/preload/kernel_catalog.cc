#include "recorder/preload/kernel_catalog.h"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "recorder/preload/host_process.h"
#include "recorder/signature.h"

namespace jdbg::recorder {
namespace {

using Kind = KnownKernel::Kind;

const char* AskName(const char* query, Handle handle) {
  const auto ask = reinterpret_cast<Result (*)(const char**, Handle)>(FindInDriver(query));
  const char* name = nullptr;
  return ask != nullptr && ask(&name, handle) == 0 ? name : nullptr;
}

// Places the parameters up to the first that is no pointer or number. Returns how many there are in
// all, or -1 if the name does not say.
int ReadSignature(const char* name, KernelEntry& entry) {
  char* const text = Demangle(name, RTLD_DEFAULT);
  if (text == nullptr) return -1;
  uint32_t count = 0;
  uint16_t end = 0;
  const bool has_list = ForEachParameterType(text, [&](std::string_view type) {
    const uint16_t size = FindPlainType(type).size;
    if (count++ != entry.parameter_count || size == 0 || count > kMaxParameters) return;
    end = (end + size - 1) / size * size;
    entry.parameters[entry.parameter_count++] = {end, size};
    end += size;
  });
  std::free(text);
  return has_list ? static_cast<int>(count) : -1;
}

// Since CUDA 12.4. The driver tells the end of the list only by an error.
void AskParameters(Handle handle, Kind kind, uint32_t limit, KernelEntry& entry) {
  const auto ask = reinterpret_cast<Result (*)(Handle, size_t, size_t*, size_t*)>(
      FindInDriver(kind == Kind::kKernel ? "cuKernelGetParamInfo" : "cuFuncGetParamInfo"));
  size_t offset = 0;
  size_t size = 0;
  for (uint32_t i = 0; ask != nullptr && i < limit && i < kMaxParameters; ++i) {
    if (ask(handle, i, &offset, &size) != 0) return;
    entry.parameters[i] = {static_cast<uint16_t>(offset), static_cast<uint16_t>(size)};
    entry.parameter_count = i + 1;
  }
}

}  // namespace

char* Demangle(const char* name, void* library) {
  const auto demangle = reinterpret_cast<char* (*)(const char*, char*, size_t*, int*)>(
      RealDlsym()(library, "__cxa_demangle"));
  if (demangle == nullptr) dlerror();
  const bool is_mangled = name != nullptr && std::strncmp(name, "_Z", 2) == 0;
  return demangle != nullptr && is_mangled ? demangle(name, nullptr, nullptr, nullptr) : nullptr;
}

KnownKernel* KernelCatalog::FindOrAdd(Handle handle) {
  KnownKernel** place = &buckets_[Mix(0, handle) % buckets_.size()];
  while (*place != nullptr && (*place)->handle != handle) place = &(*place)->next;
  if (*place == nullptr) *place = static_cast<KnownKernel*>(std::calloc(1, sizeof(KnownKernel)));
  if (*place != nullptr) (*place)->handle = handle;
  return *place;
}

void KernelCatalog::Name(Handle handle, const char* name, Kind kind) {
  KnownKernel* const kernel = FindOrAdd(handle);
  if (kernel == nullptr) return;
  kernel->kind = kind;
  if (name != nullptr && kernel->name != nullptr && std::strcmp(kernel->name, name) == 0) return;
  char* const old = kernel->name;
  kernel->name = name == nullptr ? nullptr : strdup(name);
  kernel->is_recorded = false;
  std::free(old);
}

void KernelCatalog::ForgetUnnamed() {
  for (KnownKernel* kernel : buckets_) {
    for (; kernel != nullptr; kernel = kernel->next) kernel->is_recorded &= kernel->name != nullptr;
  }
}

KernelFacts DescribeKernel(const KnownKernel& kernel) {
  KernelFacts facts{.name = kernel.name};
  // cuda-gdb and memcheck report every driver call that fails, and would blame the program for
  // ours.
  const bool may_fail = !IsDebugged() && !IsSanitized();
  Kind kind = kernel.kind;
  if (facts.name == nullptr && may_fail && kernel.handle != 0) {
    facts.name = AskName("cuFuncGetName", kernel.handle);
    kind = facts.name != nullptr ? Kind::kFunction : Kind::kKernel;
    if (facts.name == nullptr) facts.name = AskName("cuKernelGetName", kernel.handle);
  }
  if (facts.name == nullptr) return facts;
  const int count = ReadSignature(facts.name, facts.entry);
  if (count >= 0 ? facts.entry.parameter_count != static_cast<uint32_t>(count) : may_fail)
    AskParameters(kernel.handle, kind, count >= 0 ? count : kMaxParameters, facts.entry);
  return facts;
}

}  // namespace jdbg::recorder
