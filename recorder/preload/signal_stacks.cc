#include "recorder/preload/signal_stacks.h"

#include <sys/mman.h>

#include <csignal>

#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

// The program's own handlers may run on it too.
constexpr size_t kStackBytes = 1 << 20;
// The largest page.
constexpr size_t kGuardBytes = 64 << 10;

using ThreadFunction = void* (*)(void*);

struct SignalStack {
  std::array<char, kGuardBytes> guard;
  std::array<char, kStackBytes> bytes;
  // For the thread that is to have it.
  ThreadFunction function;
  void* argument;
};

constinit std::array<std::atomic<SignalStack*>, 16> spare_stacks{};
constinit pthread_key_t stack_key = 0;
constinit bool has_stack_key = false;

SignalStack* TakeStack() {
  for (std::atomic<SignalStack*>& spare : spare_stacks) {
    if (SignalStack* const stack = spare.exchange(nullptr)) return stack;
  }
  auto* const stack = static_cast<SignalStack*>(MapMemory(sizeof(SignalStack)));
  if (stack != nullptr) mprotect(stack, kGuardBytes, PROT_NONE);
  return stack;
}

void GiveBack(SignalStack* stack) {
  for (std::atomic<SignalStack*>& spare : spare_stacks) {
    if (SignalStack* none = nullptr; spare.compare_exchange_strong(none, stack)) return;
  }
  munmap(stack, sizeof *stack);
}

void Install(SignalStack& stack) {
  const stack_t own{.ss_sp = stack.bytes.data(), .ss_size = kStackBytes};
  sigaltstack(&own, nullptr);
}

void OnThreadEnd(void* stack) {
  const stack_t none{.ss_flags = SS_DISABLE};
  if (sigaltstack(&none, nullptr) == 0) GiveBack(static_cast<SignalStack*>(stack));
}

[[gnu::noinline]] void Adopt(SignalStack& stack) {
  Install(stack);
  pthread_setspecific(stack_key, &stack);
}

// It ends in a jump, so no backtrace shows it.
void* StartThread(void* argument) {
  SignalStack& stack = *static_cast<SignalStack*>(argument);
  Adopt(stack);
  return stack.function(stack.argument);
}

}  // namespace

void UseSignalStacks() {
  has_stack_key = pthread_key_create(&stack_key, OnThreadEnd) == 0;
  stack_t current{};
  if (sigaltstack(nullptr, &current) != 0 || (current.ss_flags & SS_DISABLE) == 0) return;
  if (SignalStack* const stack = TakeStack()) Install(*stack);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
JDBG_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                               ThreadFunction function, void* argument) noexcept {
  static constinit Next<int(pthread_t*, const pthread_attr_t*, ThreadFunction, void*)> next(
      "pthread_create");
  SignalStack* const stack = has_stack_key ? TakeStack() : nullptr;
  if (stack == nullptr) return next.get()(thread, attributes, function, argument);
  stack->function = function;
  stack->argument = argument;
  const int error = next.get()(thread, attributes, StartThread, stack);
  if (error != 0) GiveBack(stack);
  return error;
}

}  // namespace jdbg::recorder
