// Catches the signals of a crash in the process itself, so that nothing needs to trace it. The
// program's own handlers run under ours, and it is shown only those.

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "recorder/preload/capture.h"
#include "recorder/preload/host_process.h"
#include "recorder/preload/notify.h"
#include "recorder/preload/signal_stacks.h"

extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
namespace jdbg::recorder {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);
using MaskFunction = int(int, const sigset_t*, sigset_t*);

// The instruction that raised one of these runs again when its handler returns.
constexpr std::array kFaultSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

// What the program has asked for. A null handler is SIG_DFL.
struct Wish {
  std::atomic<Handler> handler;
  std::atomic<int> flags;
};

constinit std::array<Wish, 32> wishes{};
// Zero while no signal is caught. The child of a vfork shares our memory, and must not change it.
constinit pid_t catching_process = 0;

constinit Next<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit Next<MaskFunction> next_sigprocmask("sigprocmask");
constinit Next<MaskFunction> next_pthread_sigmask("pthread_sigmask");
constinit Next<void(int)> next_exit("_exit");

// Also after a longjmp out of it, which cannot be seen from here.
constinit thread_local bool may_be_in_handler = false;
// A handler that raises its signal again hides the first one's address.
constinit thread_local siginfo_t last_handled = {};
constinit thread_local uintptr_t last_handled_pc = 0;

uintptr_t ProgramCounter(const mcontext_t& context) {
#if defined(__x86_64__)
  return context.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context.pc;
#else
  return context.arm_pc;
#endif
}

bool IsCaught(int signal) { return catching_process != 0 && IsCrashSignal(signal); }

void OnSignal(int signal, siginfo_t* info, void* context);

int ChangeAction(int signal, const Action* wanted, Action* old) {
  if (!IsCaught(signal)) return next_sigaction.get()(signal, wanted, old);
  Wish& wish = wishes[signal];
  const Handler old_handler = wish.handler;
  const int old_flags = wish.flags;
  Action own;
  // An ignored signal stays so after exec, which a caught one does not.
  if (wanted != nullptr && wanted->sa_handler != SIG_IGN && wanted->sa_sigaction != OnSignal &&
      getpid() == catching_process) {
    own = *wanted;
    wish.handler = wanted->sa_sigaction;
    wish.flags = wanted->sa_flags;
    own.sa_sigaction = OnSignal;
    own.sa_flags = static_cast<int>((own.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
    if (wanted->sa_handler == SIG_DFL) own.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    wanted = &own;
  }
  const int result = next_sigaction.get()(signal, wanted, old);
  if (result == 0 && old != nullptr && old->sa_sigaction == OnSignal) {
    old->sa_sigaction = old_handler;
    old->sa_flags = old_flags;
  }
  return result;
}

[[gnu::noinline]] void RestoreDefault(int signal) {
  const Action none{};
  ChangeAction(signal, &none, nullptr);
}

[[gnu::noinline]] void Die(int signal, const siginfo_t& info, const mcontext_t& context) {
  const bool is_raised_again = info.si_code <= 0 && last_handled.si_signo == signal &&
                               last_handled_pc == ProgramCounter(context);
  Notify(Notice::Kind::kFatal, is_raised_again ? last_handled : info, context);
  const Action none{};
  next_sigaction.get()(signal, &none, nullptr);
  if (info.si_code <= 0 || std::ranges::count(kFaultSignals, signal) == 0)
    syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), signal);
}

}  // namespace

// Exported, because the agent looks for its name in backtraces.
JDBG_EXPORT [[gnu::noinline]] void JdbgCallSignalHandler(Handler handler, siginfo_t* info,
                                                         ucontext_t* context) {
  volatile HandlerMark mark{.signal = info, .context = &context->uc_mcontext};
  mark.check = reinterpret_cast<uintptr_t>(&mark) ^ HandlerMark::kMagic;
  const bool was_in_handler = may_be_in_handler;
  may_be_in_handler = true;
  handler(info->si_signo, info, context);
  may_be_in_handler = was_in_handler;
  mark.check = 0;
}

namespace {

void OnSignal(int signal, siginfo_t* info, void* context) {
  auto* const interrupted = static_cast<ucontext_t*>(context);
  const mcontext_t& registers = interrupted->uc_mcontext;
  if (signal == kAskSignal && info->si_code == SI_QUEUE && info->si_int == kAskValue)
    return Notify(Notice::Kind::kAnswer, *info, registers);
  const Handler handler = wishes[signal].handler;
  if (handler == nullptr) return Die(signal, *info, registers);
  if ((wishes[signal].flags & SA_RESETHAND) != 0) RestoreDefault(signal);
  last_handled = *info;
  last_handled_pc = ProgramCounter(registers);
  JdbgCallSignalHandler(handler, info, interrupted);
  if (signal == SIGABRT) Notify(Notice::Kind::kAbortHandled, *info, registers);
}

sighandler_t ChangeHandler(Next<sighandler_t(int, sighandler_t)>& next, int signal,
                           sighandler_t handler, unsigned flags) {
  if (!IsCaught(signal) || handler == SIG_ERR) return next.get()(signal, handler);
  Action wanted{};
  wanted.sa_handler = handler;
  wanted.sa_flags = static_cast<int>(flags);
  Action old{};
  return ChangeAction(signal, &wanted, &old) == 0 ? old.sa_handler : SIG_ERR;
}

// A fault kills at once if its signal is blocked, and many threads block every signal.
int ChangeMask(Next<MaskFunction>& next, int how, const sigset_t* mask, sigset_t* old) {
  if (catching_process == 0 || mask == nullptr || how == SIG_UNBLOCK)
    return next.get()(how, mask, old);
  sigset_t allowed = *mask;
  for (const int signal : kFaultSignals) {
    if (wishes[signal].handler == nullptr) sigdelset(&allowed, signal);
  }
  return next.get()(how, &allowed, old);
}

[[gnu::destructor]] void OnExit() {
  if (may_be_in_handler) NotifyFromHere(Notice::Kind::kExit);
  // An old driver lets the program exit after its dump.
  if (HasUncollectedDump()) NotifyFromHere(Notice::Kind::kGpuFault);
}

[[gnu::constructor]] void CatchCrashes() {
  const KeepErrno keep;
  // Looking them up is not safe in a handler.
  next_sigaction.get(), next_sigprocmask.get(), next_pthread_sigmask.get(), next_exit.get();
  if (!FindAgent()) return;
  catching_process = getpid();
  RunAfterFork([] { catching_process = getpid(); });
  // A sanitizer has its own signal stacks, and exits by a plain system call.
  if (__sanitizer_set_death_callback != nullptr) {
    __sanitizer_set_death_callback(OnExit);
  } else {
    UseSignalStacks();
  }
  for (const int signal : kCrashSignals) {
    if (Action current{}; ChangeAction(signal, nullptr, &current) == 0)
      ChangeAction(signal, &current, nullptr);
  }
}

}  // namespace

JDBG_EXPORT int sigaction(int signal, const Action* wanted, Action* old) noexcept {
  return ChangeAction(signal, wanted, old);
}

JDBG_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  static constinit Next<sighandler_t(int, sighandler_t)> next("signal");
  return ChangeHandler(next, number, handler, SA_RESTART);
}

// What `signal` means in strict ISO C.
JDBG_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  static constinit Next<sighandler_t(int, sighandler_t)> next("__sysv_signal");
  return ChangeHandler(next, number, handler, SA_RESETHAND | SA_NODEFER);
}

JDBG_EXPORT int sigprocmask(int how, const sigset_t* mask, sigset_t* old) noexcept {
  return ChangeMask(next_sigprocmask, how, mask, old);
}

JDBG_EXPORT int pthread_sigmask(int how, const sigset_t* mask, sigset_t* old) noexcept {
  return ChangeMask(next_pthread_sigmask, how, mask, old);
}

JDBG_EXPORT void _exit(int code) {
  OnExit();
  next_exit.get()(code);
  __builtin_unreachable();
}

JDBG_EXPORT void _Exit(int code) noexcept { _exit(code); }

}  // namespace jdbg::recorder
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
