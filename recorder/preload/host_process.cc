#include "recorder/preload/host_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "recorder/format.h"

// The linker's marks of this library's start and end.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start, _end;
// pthread_atfork and atexit themselves are only in a static part of glibc.
extern "C" int __cxa_atexit(void (*)(void*), void*, void*) noexcept;
extern "C" int __register_atfork(void (*)(), void (*)(), void (*)(), void*);

#ifdef __arm__
// Unwind tables name these, and the unwinder never calls them.
extern "C" void __aeabi_unwind_cpp_pr0() {}
extern "C" void __aeabi_unwind_cpp_pr1() {}
#endif

namespace jdbg::recorder {

DlsymFunction RealDlsym() {
#if defined(__x86_64__)
  constexpr const char* kFirstVersion = "GLIBC_2.2.5";
#elif defined(__aarch64__)
  constexpr const char* kFirstVersion = "GLIBC_2.17";
#else
  constexpr const char* kFirstVersion = "GLIBC_2.4";
#endif
  static constinit std::atomic<DlsymFunction> real = nullptr;
  if (real == nullptr)
    real = reinterpret_cast<DlsymFunction>(dlvsym(RTLD_NEXT, "dlsym", kFirstVersion));
  return real;
}

void* FindNext(const char* name) {
  // With a tail call, "next" would be counted from our caller.
  void* volatile found = RealDlsym()(RTLD_NEXT, name);
  return found;
}

ShortPath PathBeside(const char* name) {
  Dl_info own{};
  dladdr(&__ehdr_start, &own);
  const char* const slash = own.dli_fname == nullptr ? nullptr : std::strrchr(own.dli_fname, '/');
  ShortPath path{};
  if (slash != nullptr) {
    std::snprintf(path.data(), path.size(), "%.*s/%s", static_cast<int>(slash - own.dli_fname),
                  own.dli_fname, name);
  }
  return path;
}

bool IsOwnAddress(const void* address) { return address >= &__ehdr_start && address < &_end; }

bool IsReadable(uintptr_t address) {
  // The kernel reads the new mask before it finds that -1 is no way to apply it.
  constexpr size_t kMaskBytes = 8;
  return address != 0 &&
         (syscall(SYS_rt_sigprocmask, -1, address, nullptr, kMaskBytes) == 0 || errno != EFAULT);
}

void* MapMemory(size_t bytes) {
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void RunAfterFork(void (*in_child)()) { __register_atfork(nullptr, nullptr, in_child, nullptr); }

void RunAtExit(void (*function)(void*), void* argument) {
  __cxa_atexit(function, argument, nullptr);
}

bool IsDebugged() {
  std::array<char, 512> status{};
  const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  const bool is_read = read(file, status.data(), status.size() - 1) > 0;
  close(file);
  return !is_read || std::strstr(status.data(), "TracerPid:\t0\n") == nullptr;
}

bool IsSanitized() {
  // Read once: getenv is slow, and races with the program's setenv.
  static constinit std::atomic<int> known = -1;
  if (known < 0) known = std::getenv(kSanitizedVariable) != nullptr ? 1 : 0;
  return known == 1;
}

int64_t NowNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

}  // namespace jdbg::recorder
