#ifndef JDBG_RECORDER_PRELOAD_HOST_PROCESS_H_
#define JDBG_RECORDER_PRELOAD_HOST_PROCESS_H_

// The process that this library is a guest in. Other libraries call in before any constructor has
// run, so every global here is initialised by the compiler.

#include <pthread.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>

#define JDBG_EXPORT extern "C" [[gnu::visibility("default")]]

namespace jdbg::recorder {

using DlsymFunction = void* (*)(void*, const char*);
// This library has a dlsym of its own.
DlsymFunction RealDlsym();
// The definition that this library hides. Null if there is none.
void* FindNext(const char* name);

template <typename Function>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Function* get() {
    if (found_ == nullptr) found_ = reinterpret_cast<Function*>(FindNext(name_));
    return found_;
  }

 private:
  const char* const name_;
  std::atomic<Function*> found_ = nullptr;
};

// As long as a socket's path may be.
using ShortPath = std::array<char, 108>;
// A file in the library's own folder.
ShortPath PathBeside(const char* name);
bool IsOwnAddress(const void* address);

// Whether the word can be read. It costs a system call.
bool IsReadable(uintptr_t address);
// Zeroed memory that takes no room until it is used. Null if there is none.
void* MapMemory(size_t bytes);
void RunAfterFork(void (*in_child)());
void RunAtExit(void (*function)(void*), void* argument);
bool IsDebugged();
// Whether jdbg runs it under compute-sanitizer.
bool IsSanitized();
// By a monotonic clock.
int64_t NowNanoseconds();

template <typename Value>
Value Peek(uintptr_t address) {
  Value value;
  __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);  // NOLINT
  return value;
}

constexpr uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

class KeepErrno {
 public:
  ~KeepErrno() { errno = saved_; }

 private:
  const int saved_ = errno;
};

class Lock {
 public:
  explicit Lock(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  ~Lock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t& mutex_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_HOST_PROCESS_H_
