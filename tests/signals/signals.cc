// What programs do with the signals of a crash. Its argument names one way. Tests find its lines by
// their comments.

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace {

volatile int* volatile place = nullptr;
sigjmp_buf way_back;

[[gnu::noinline]] void Fault() { *place = 1; }  // fault

[[gnu::noinline]] int Recurse(const volatile int* depth) {  // recurse
  const volatile int deeper = *depth + 1;
  return deeper < 0 ? 0 : Recurse(&deeper) + deeper;
}

void FaultWith(sighandler_t handler) {
  std::signal(SIGSEGV, handler);
  if (sigsetjmp(way_back, 1) == 0) Fault();
}

// The recorder's mark is still in this memory, after a jump out of a handler.
[[gnu::noinline]] void ExitFromDeep() {
  char unused[1 << 16];
  std::snprintf(unused, 8, "%s", "deep");
  std::exit(std::puts(unused) < 0 ? 1 : 0);
}

// As a JVM or a garbage collector does.
void MapOnDemand() {
  place = static_cast<int*>(mmap(nullptr, 4, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  FaultWith([](int) { mprotect(const_cast<int*>(place), 4, PROT_WRITE); });
}

// As Python's subprocess does before exec.
void ResetInVforkChild() {
  std::signal(SIGSEGV, [](int) { siglongjmp(way_back, 1); });
  if (vfork() == 0) {               // NOLINT
    std::signal(SIGSEGV, SIG_DFL);  // NOLINT
    _exit(0);
  }
  if (sigsetjmp(way_back, 1) == 0) Fault();
}

void ShowActions() {
  struct sigaction action {};
  const auto show = [&] {
    sigaction(SIGBUS, nullptr, &action);
    std::printf("%d:%x ",
                action.sa_handler == SIG_DFL   ? 0
                : action.sa_handler == SIG_IGN ? 1
                                               : 2,
                action.sa_flags & (SA_SIGINFO | SA_RESETHAND | SA_ONSTACK));
  };
  show();
  action.sa_handler = [](int) { std::printf("handled "); };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGBUS, &action, nullptr);
  show();
  raise(SIGBUS);
  std::printf("%d ", std::signal(SIGBUS, SIG_IGN) == SIG_DFL ? 1 : 0);
  show();
}

void BlockAndFault() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  Fault();
}

void CallNothing() {
  void (*volatile function)() = nullptr;
  function();  // call
}

void UseAllDescriptors() {
  while (dup(0) >= 0) continue;
}

void Deadlock() {
  std::mutex mutex;
  mutex.lock();
  const auto wait = [&] { const std::lock_guard lock(mutex); };  // wait
  for (int i = 0; i < 3; ++i) std::thread(wait).detach();
  pause();  // pause
}

}  // namespace

int main(int /*count*/, char** words) {
  const int zero = 0;
  const std::map<std::string, std::function<void()>> ways = {
      {"plain", Fault},
      {"exit", [] { FaultWith([](int) { std::exit(0); }); }},
      {"_exit", [] { FaultWith([](int) { _exit(0); }); }},
      {"abort", [] { FaultWith([](int) { std::abort(); }); }},
      {"default", [] { FaultWith([](int signal) { std::signal(signal, SIG_DFL); }); }},
      {"spin",
       [] {
         FaultWith([](int) {
           while (true) pause();
         });
       }},
      {"blocked", [] { std::thread(BlockAndFault).join(); }},
      {"descriptors", [] { UseAllDescriptors(), Fault(); }},
      {"child", [] { fork() == 0 ? Fault() : static_cast<void>(wait(nullptr)); }},
      {"other-user",
       [] { fork() == 0 && setuid(65534) == 0 ? Fault() : static_cast<void>(wait(nullptr)); }},
      {"null-call", CallNothing},
      {"main-exits", [] { std::thread(Deadlock).detach(), pthread_exit(nullptr); }},
      {"overflow", [&] { Recurse(&zero); }},
      {"thread-overflow", [&] { std::thread(Recurse, &zero).join(); }},
      {"handled-abort", [] { std::signal(SIGABRT, [](int) {}), std::abort(); }},
      {"raised-abort", [] { std::signal(SIGABRT, [](int) {}), raise(SIGABRT); }},
      {"jump", [] { FaultWith([](int) { siglongjmp(way_back, 1); }), ExitFromDeep(); }},
      {"on-demand", MapOnDemand},
      {"vfork", ResetInVforkChild},
      {"actions", ShowActions},
      {"deadlock", Deadlock}};
  ways.at(words[1])();
}
