#include "recorder/preload/checks.h"

#include <cstdlib>
#include <cstring>

#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

constinit pthread_once_t checks_once = PTHREAD_ONCE_INIT;
constinit Checks* own_checks = nullptr;

}  // namespace

Checks* Checks::Get(Recording& recording) {
  static constinit std::atomic<Recording*> given = nullptr;
  given.store(&recording, std::memory_order_relaxed);
  pthread_once(&checks_once, [] {
    const char* wanted = std::getenv(kChecksVariable);
    if (wanted == nullptr && std::getenv(kTraceVariable) == nullptr) return;
    if (wanted == nullptr) wanted = "";
    auto* const checks = static_cast<Checks*>(MapMemory(sizeof(Checks)));
    if (checks == nullptr) return;
    checks->has_guard_ = std::strstr(wanted, kGuardCheck) != nullptr;
    checks->has_nan_catcher_ = std::strstr(wanted, kNanCheck) != nullptr;
    checks->guard_.Start(*given, checks->context_);
    checks->nan_catcher_.Start(*given, checks->context_);
    checks->has_tracer_ = checks->tracer_.Start(*given, checks->context_);
    given.load()->checks().is_on = checks->has_guard_ || checks->has_nan_catcher_;
    own_checks = checks;
    RunAfterFork([] {
      checks_once = PTHREAD_ONCE_INIT;
      own_checks = nullptr;
    });
  });
  return own_checks;
}

// The runtime has asked for its own call at exit by now, so ours comes before that.
void Checks::LookAtExit() {
  if (looks_at_exit_ || looks_at_exit_.exchange(true)) return;
  RunAtExit(
      [](void* checks) {
        if (checks == own_checks && Recording::Get() != nullptr) own_checks->Look(/*is_last=*/true);
      },
      this);
}

void Checks::Look(bool is_last) {
  if (has_tracer_) tracer_.Collect(is_last);
  if (has_nan_catcher_) nan_catcher_.Poll(is_last);
  if (has_guard_) guard_.Scan(is_last);
}

void Checks::Forget() {
  tracer_.Forget();
  nan_catcher_.Forget();
  guard_.Forget();
  context_.Forget();
}

}  // namespace jdbg::recorder
