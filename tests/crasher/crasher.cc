// A library for the tests of crashes. The program `crashing` calls it.

#include <fcntl.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>

namespace {

[[gnu::always_inline]] inline void Store(volatile int* place, int value) {
  *place = value;  // store
}

void RaiseAgain(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Ends the process while the agent, which holds the thread that crashed, writes its core file.
void ExitDuringTheCrash() {
  const auto folder = std::filesystem::path(std::getenv("CUDA_COREDUMP_FILE")).parent_path();
  std::thread([folder] {
    while (!std::filesystem::exists(folder / "core")) std::this_thread::yield();
    std::_Exit(0);
  }).detach();
}

}  // namespace

extern "C" void Crash(const char* how) {
  int* place = nullptr;
  if (std::strcmp(how, "thread") == 0) std::thread(Crash, "null").join();
  if (std::strcmp(how, "abort") == 0) std::abort();
  if (std::strcmp(how, "outrun") == 0) ExitDuringTheCrash();
  if (std::strcmp(how, "handled") == 0) std::signal(SIGSEGV, RaiseAgain);
  // As a Jetson's driver leaves managed memory while a kernel runs.
  if (std::strcmp(how, "managed") == 0) {
    place =
        static_cast<int*>(mmap(nullptr, 4096, PROT_NONE, MAP_SHARED, open("nvmap", O_RDONLY), 0));
  }
  Store(place + 4, 42);  // call
}
