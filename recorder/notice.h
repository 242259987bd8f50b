#ifndef JDBG_RECORDER_NOTICE_H_
#define JDBG_RECORDER_NOTICE_H_

// What a thread tells the agent when something has gone wrong. It connects to the socket beside the
// library, sends a Notice, its mcontext_t and its Python frames, and waits until the agent closes.
// Each Python frame is "LINE FUNCTION PATH" and a zero byte. Both sides run on the same CPU.

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>

namespace jdbg::recorder {

inline constexpr const char* kSocketName = "socket";

inline constexpr std::array kCrashSignals = {SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
                                             SIGABRT, SIGTRAP, SIGSYS};

inline bool IsCrashSignal(int signal) { return std::ranges::count(kCrashSignals, signal) != 0; }

struct Notice {
  enum class Kind : int32_t {
    // The signal is about to kill the process.
    kFatal,
    // The process exits, and this thread may still be in a handler of a fault.
    kExit,
    // A handler of SIGABRT has returned. If abort() raised it, the process dies now.
    kAbortHandled,
    // A child has died of a signal, which it may not have been able to tell. Only the signal's
    // number and the child's id are set.
    kChildKilled,
    // The driver has said that a kernel faulted, or a check has found a bug.
    kGpuFault,
    // The answer to kAskSignal.
    kAnswer,
  };

  Kind kind;
  int32_t thread;
  siginfo_t signal;
};

// Queued with this value, it asks a thread for its Python frames.
inline constexpr int kAskSignal = SIGSYS;
inline constexpr int kAskValue = 0x6a646267;

// On a thread's stack while the program's own handler of a fault runs. A longjmp leaves it behind,
// so it counts only under a frame of kHandlerFunction.
struct HandlerMark {
  static constexpr uintptr_t kMagic = 0x6a646267;

  // The mark's own address, exclusive-or kMagic.
  uintptr_t check;
  const siginfo_t* signal;
  const mcontext_t* context;
};
inline constexpr const char* kHandlerFunction = "JdbgCallSignalHandler";

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_NOTICE_H_
