// A child cannot tell of its own crash if it is static, has lost LD_PRELOAD, or has no stack left.
// Its parent can, when it waits for it.

#include <sys/resource.h>
#include <sys/wait.h>

#include "recorder/preload/host_process.h"
#include "recorder/preload/notify.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
namespace jdbg::recorder {
namespace {

constinit Next<pid_t(pid_t, int*, int)> next_waitpid("waitpid");
constinit Next<pid_t(pid_t, int*, int, rusage*)> next_wait4("wait4");
constinit Next<int(idtype_t, id_t, siginfo_t*, int)> next_waitid("waitid");

// Programs wait in handlers of SIGCHLD, where looking these up is not safe.
[[gnu::constructor]] void FindWaits() { next_waitpid.get(), next_wait4.get(), next_waitid.get(); }

void NoteKill(pid_t child, int signal) {
  if (!IsCrashSignal(signal)) return;
  siginfo_t info{.si_signo = signal};
  info.si_pid = child;
  static constexpr mcontext_t kNoContext{};
  Notify(Notice::Kind::kChildKilled, info, kNoContext);
}

template <typename Wait>
pid_t WaitAndNote(int* wanted_status, const Wait& wait) {
  int own_status = 0;
  int* const status = wanted_status != nullptr ? wanted_status : &own_status;
  const pid_t child = wait(status);
  if (child > 0 && WIFSIGNALED(*status)) NoteKill(child, WTERMSIG(*status));
  return child;
}

}  // namespace

JDBG_EXPORT pid_t waitpid(pid_t pid, int* status, int options) {
  return WaitAndNote(status, [&](int* place) { return next_waitpid.get()(pid, place, options); });
}

JDBG_EXPORT pid_t wait4(pid_t pid, int* status, int options, rusage* usage) noexcept {
  return WaitAndNote(status,
                     [&](int* place) { return next_wait4.get()(pid, place, options, usage); });
}

JDBG_EXPORT pid_t wait(int* status) { return waitpid(-1, status, 0); }

JDBG_EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait4(-1, status, options, usage);
}

JDBG_EXPORT int waitid(idtype_t type, id_t id, siginfo_t* info, int options) {
  const int result = next_waitid.get()(type, id, info, options);
  if (result == 0 && info != nullptr &&
      (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
    NoteKill(info->si_pid, info->si_status);
  return result;
}

}  // namespace jdbg::recorder
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
