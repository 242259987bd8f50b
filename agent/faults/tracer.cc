#include "agent/faults/tracer.h"

#include <elf.h>
#include <fcntl.h>
#include <re2/re2.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "absl/strings/match.h"
#include "base/process_status.h"

namespace jdbg::agent {
namespace {

// The names of the symbols that a program imports are near its start.
constexpr size_t kStartBytes = 256 << 10;

}  // namespace

bool IsCrash(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
         signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}

std::string ReasonNotToTrace(const Path& program) {
  // These may become any program, and a traced sudo gets no rights.
  static const LazyRE2 kLauncher = {
      R"((ba|da|z|k)?sh|busybox|env|nice|nohup|setsid|stdbuf|taskset|chrt|timeout)"};
  const absl::StatusOr<Fd> file = OpenFile(program, O_RDONLY | O_NONBLOCK);
  const std::string start = file.ok() ? ReadUpTo(file->get(), kStartBytes).value_or("") : "";
  if (!absl::StartsWith(start, ELFMAG) || RE2::FullMatch(program.filename().string(), *kLauncher)) {
    return "it was started by a script or a launcher";
  }
  struct stat facts {};
  if ((fstat(file->get(), &facts) == 0 && (facts.st_mode & (S_ISUID | S_ISGID)) != 0) ||
      fgetxattr(file->get(), "security.capability", nullptr, 0) > 0) {
    return "tracing would take its extra rights away";
  }
  if (absl::StrContains(start, "__asan_init") || absl::StrContains(start, "__lsan_init")) {
    return "its leak checker does not work in a traced process";
  }
  return "";
}

void ResumeTraced(pid_t thread, int status) {
  const int signal = WSTOPSIG(status);
  const int event = status >> 16;
  // After SIGSTOP or Ctrl-Z the thread stays stopped, as it would untraced.
  const bool is_job_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
  ptrace(is_job_stop ? PTRACE_LISTEN : PTRACE_CONT, thread, nullptr, event == 0 ? signal : 0);
}

absl::Status Tracer::Seize(pid_t pid) {
  if (ptrace(PTRACE_SEIZE, pid, nullptr, PTRACE_O_TRACECLONE) != 0) return ErrnoError("trace it");
  pid_ = pid;
  return absl::OkStatus();
}

void Tracer::Interrupt() {
  is_interrupting_ = pid_ != 0 && ptrace(PTRACE_INTERRUPT, pid_, nullptr, nullptr) == 0;
}

void Tracer::OnStop(pid_t thread, int status) {
  if (thread == pid_ && std::exchange(is_interrupting_, false)) listener_(thread, std::nullopt);
  if (status >> 16 == 0) OnSignal(thread, WSTOPSIG(status));
  ResumeTraced(thread, status);
}

void Tracer::OnSignal(pid_t thread, int signal) {
  siginfo_t info{};
  if (!IsCrash(signal) || ptrace(PTRACE_GETSIGINFO, thread, nullptr, &info) != 0) return;
  std::map<std::string, std::string> status = ReadProcessStatus(thread);
  if (IsInSignalMask(status["SigCgt"], signal) || IsInSignalMask(status["SigIgn"], signal)) {
    last_handled_ = info;
    return;
  }
  const bool is_raised_again =
      info.si_code <= 0 && last_handled_ && last_handled_->si_signo == signal;
  listener_(thread, is_raised_again ? last_handled_ : info);
}

}  // namespace jdbg::agent
