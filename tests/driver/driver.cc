#include "driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

constexpr int kInvalidValue = 1;
constexpr int kNoSuchName = 500;
constexpr int kIllegalAddress = 700;
constexpr Handle kBlend = 8;

size_t launches = 0;
size_t allocated = 0;
Handle capturing = 0;
Handle last_handle = 100;

size_t Setting(const char* name, size_t otherwise = 0) {
  const char* const text = getenv(name);
  return text == nullptr ? otherwise : strtoull(text, nullptr, 0);
}

// The variable's value ends in %p.
const char* PathFor(const char* variable) {
  static char path[4096];
  const char* const pattern = getenv(variable);
  if (pattern == nullptr) return "";
  snprintf(path, sizeof path, "%.*s%d", static_cast<int>(strlen(pattern)) - 2, pattern, getpid());
  return path;
}

void AwaitRequest() {
  mkfifo(PathFor("CUDA_COREDUMP_PIPE"), 0600);
  const int pipe = open(PathFor("CUDA_COREDUMP_PIPE"), O_RDWR);
  for (char byte = 0; read(pipe, &byte, 1) != 1;) usleep(1000);
}

int Wait() {
  const size_t fault = Setting("FAKE_CUDA_FAULT");
  if (fault == 0 || launches < fault) return 0;
  if (getenv("FAKE_CUDA_HANG") != nullptr) AwaitRequest();
  const char* const dump = getenv("FAKE_CUDA_DUMP");
  const int file = dump == nullptr ? -1 : creat(PathFor("CUDA_COREDUMP_FILE"), 0600);
  if (file < 0) return kIllegalAddress;
  sendfile(file, open(dump, O_RDONLY), nullptr, 1 << 30);
  // A real one takes longer, and the agent reads the process's addresses meanwhile.
  usleep(200'000);
  abort();
}

int Launch(Handle stream) {
  if (stream == 0 || stream != capturing) __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED);
  return 0;
}

}  // namespace

int cuGetProcAddress_v2(const char* name, void** function, int /*version*/, uint64_t /*flags*/,
                        int* /*status*/) {
  // Not by dlsym, which the recorder would see.
  const struct {
    const char* name;
    void* function;
  } all[] = {{"cuGetProcAddress", reinterpret_cast<void*>(cuGetProcAddress_v2)},
             {"cuModuleGetFunction", reinterpret_cast<void*>(cuModuleGetFunction)},
             {"cuLaunchKernel", reinterpret_cast<void*>(cuLaunchKernel)},
             {"cuMemAlloc", reinterpret_cast<void*>(cuMemAlloc_v2)},
             {"cuMemFree", reinterpret_cast<void*>(cuMemFree_v2)},
             {"cuCtxSynchronize", reinterpret_cast<void*>(cuCtxSynchronize)},
             {"cuStreamSynchronize", reinterpret_cast<void*>(cuStreamSynchronize)},
             {"cuStreamBeginCapture", reinterpret_cast<void*>(cuStreamBeginCapture_v2)},
             {"cuStreamEndCapture", reinterpret_cast<void*>(cuStreamEndCapture)},
             {"cuGraphInstantiateWithFlags", reinterpret_cast<void*>(cuGraphInstantiateWithFlags)},
             {"cuGraphDestroy", reinterpret_cast<void*>(cuGraphDestroy)},
             {"cuGraphLaunch", reinterpret_cast<void*>(cuGraphLaunch)}};
  *function = nullptr;
  for (const auto& one : all) {
    if (strcmp(one.name, name) == 0) *function = one.function;
  }
  return *function == nullptr ? kNoSuchName : 0;
}

int cuModuleGetFunction(Handle* function, Handle /*module*/, const char* name) {
  *function = strcmp(name, "blend") == 0 ? kBlend : reinterpret_cast<Handle>(name);
  return 0;
}

// It knows one kernel, which takes a pointer and then a struct of two. For the others it is as a
// driver that is too old to tell.
int cuFuncGetParamInfo(Handle function, size_t index, size_t* offset, size_t* size) {
  *offset = index * sizeof(void*);
  *size = (index + 1) * sizeof(void*);
  return index < 2 && function == kBlend ? 0 : kInvalidValue;
}

int cuLaunchKernel(Handle /*function*/, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   Handle stream, void** /*parameters*/, void** /*extra*/) {
  const unsigned threads = block_x * block_y * block_z;
  if (grid_x * grid_y * grid_z == 0 || threads == 0 || threads > 1024 || shared_bytes > 48 << 10)
    return kInvalidValue;
  return Launch(stream);
}

int cuMemAlloc_v2(Handle* address, size_t bytes) {
  *address = Setting("FAKE_CUDA_ADDRESS", 0x2000'0000) +
             __atomic_fetch_add(&allocated, (bytes + 1023) / 512 * 512, __ATOMIC_RELAXED);
  return 0;
}

int cuMemFree_v2(Handle /*address*/) { return 0; }
int cuCtxSynchronize() { return Wait(); }
int cuStreamSynchronize(Handle /*stream*/) { return Wait(); }

int cuStreamBeginCapture_v2(Handle stream, int /*mode*/) {
  capturing = stream;
  ++last_handle;
  return 0;
}

int cuStreamGetCaptureInfo(Handle stream, int* status, uint64_t* id) {
  *status = stream == capturing ? 1 : 0;
  *id = last_handle;
  return 0;
}

int cuStreamEndCapture(Handle /*stream*/, Handle* graph) {
  capturing = 0;
  *graph = ++last_handle;
  return 0;
}

int cuGraphInstantiateWithFlags(Handle* executable, Handle /*graph*/, size_t /*flags*/) {
  *executable = ++last_handle;
  return 0;
}

int cuGraphDestroy(Handle /*graph*/) { return 0; }
int cuGraphLaunch(Handle /*executable*/, Handle stream) { return Launch(stream); }
