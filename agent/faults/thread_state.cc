#include "agent/faults/thread_state.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"

namespace jdbg::agent {

#if defined(__x86_64__)

ThreadState ThreadState::FromContext(pid_t thread, const mcontext_t& context) {
  ThreadState state{thread};
  size_t next = 0;
  // As in user_regs_struct. -1 is for one that a context lacks.
  for (const int from :
       std::initializer_list<int>{REG_R15, REG_R14, REG_R13, REG_R12, REG_RBP, REG_RBX, REG_R11,
                                  REG_R10, REG_R9,  REG_R8,  REG_RAX, REG_RCX, REG_RDX, REG_RSI,
                                  REG_RDI, -1,      REG_RIP, -1,      REG_EFL, REG_RSP})
    state.registers[next++] = from < 0 ? 0 : context.gregs[from];
  return state;
}

uint64_t ThreadState::stack_pointer() const { return registers[19]; }
uint64_t ThreadState::pc() const { return registers[16]; }

ThreadState ThreadState::InCaller(uint64_t top) const {
  ThreadState caller = *this;
  caller.registers[16] = top - 1;
  caller.registers[19] += sizeof top;
  return caller;
}

std::vector<uint64_t> ThreadState::DwarfRegisters() const {
  std::vector<uint64_t> ordered;
  for (const int from : {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16})
    ordered.push_back(registers[from]);
  return ordered;
}

#else

namespace {
#ifdef __aarch64__
constexpr int kLinkIndex = 30, kStackPointerIndex = 31, kPcIndex = 32, kDwarfRegisterCount = 32;
const void* FirstRegister(const mcontext_t& context) { return &context.regs; }
#else
constexpr int kStackPointerIndex = 13, kLinkIndex = 14, kPcIndex = 15, kDwarfRegisterCount = 16;
const void* FirstRegister(const mcontext_t& context) {
  return reinterpret_cast<const char*>(&context) + offsetof(mcontext_t, arm_r0);
}
#endif
}  // namespace

ThreadState ThreadState::FromContext(pid_t thread, const mcontext_t& context) {
  ThreadState state{thread};
  // The flags follow the PC.
  std::memcpy(state.registers.data(), FirstRegister(context), (kPcIndex + 2) * sizeof(elf_greg_t));
  return state;
}

uint64_t ThreadState::stack_pointer() const { return registers[kStackPointerIndex]; }
uint64_t ThreadState::pc() const { return registers[kPcIndex]; }

ThreadState ThreadState::InCaller(uint64_t /*top*/) const {
  ThreadState caller = *this;
  caller.registers[kPcIndex] = (registers[kLinkIndex] & ~elf_greg_t{1}) - 1;
  return caller;
}

std::vector<uint64_t> ThreadState::DwarfRegisters() const {
  return {registers.begin(), registers.begin() + kDwarfRegisterCount};
}

#endif

void WithStoppedThreads(pid_t pid,
                        const std::function<void(const std::vector<ThreadState>&)>& visit) {
  std::vector<pid_t> seized;
  for (const Path& task : ListFolder(absl::StrCat("/proc/", pid, "/task"))) {
    pid_t thread = 0;
    if (absl::SimpleAtoi(task.filename().string(), &thread) &&
        ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0 &&
        ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) == 0)
      seized.insert(thread == pid ? seized.begin() : seized.end(), thread);
  }
  // Reading fails until the thread has stopped. waitpid could take an exit code from the keeper.
  int waits_left = 500;
  std::vector<ThreadState> stopped;
  for (const pid_t thread : seized) {
    ThreadState state{thread};
    iovec buffer{state.registers.data(), sizeof state.registers};
    const auto read = [&] { return ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &buffer) == 0; };
    while (!read() && waits_left-- > 0) absl::SleepFor(absl::Milliseconds(1));
    if (read()) stopped.push_back(state);
  }
  visit(stopped);
  for (const pid_t thread : seized) ptrace(PTRACE_DETACH, thread, nullptr, nullptr);
}

}  // namespace jdbg::agent
