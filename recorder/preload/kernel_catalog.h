#ifndef JDBG_RECORDER_PRELOAD_KERNEL_CATALOG_H_
#define JDBG_RECORDER_PRELOAD_KERNEL_CATALOG_H_

#include "recorder/format.h"
#include "recorder/preload/driver.h"

namespace jdbg::recorder {

// What a handle of a kernel stands for.
struct KnownKernel {
  enum class Kind { kUnknown, kFunction, kKernel };

  Handle handle;
  // Null unless the program has looked it up by name.
  char* name;
  Kind kind;
  // In the recording, once it has been launched.
  uint32_t index;
  bool is_recorded;
  KnownKernel* next;
};

// Zeroed memory is a valid, empty one. It grows with the kernels that the program has loaded.
class KernelCatalog {
 public:
  // Null only without memory.
  KnownKernel* FindOrAdd(Handle handle);
  void Name(Handle handle, const char* name, KnownKernel::Kind kind);
  // After an unload, whose handles may be used again.
  void ForgetUnnamed();

 private:
  std::array<KnownKernel*, 8192> buckets_;
};

// With the demangler in that library. Null without one, and for a C name. The caller frees it.
char* Demangle(const char* name, void* library);

struct KernelFacts {
  // Null if unknown.
  const char* name;
  KernelEntry entry;
};

// Asks the driver, and where that is too old, reads the name. Call it with no lock held.
KernelFacts DescribeKernel(const KnownKernel& kernel);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_KERNEL_CATALOG_H_
