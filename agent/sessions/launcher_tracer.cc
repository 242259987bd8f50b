#include "agent/sessions/launcher_tracer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/sessions/process_tree.h"
#include "base/process_status.h"
#include "base/text.h"
#include "jdbg/v1/sessions.pb.h"
#include "proto/fields.h"

namespace jdbg::agent {
namespace {

constexpr size_t kMaxNamesShown = 20;

// Lets a seized thread go on as if untraced, from the stop that waitpid gave this status for.
void ResumeTraced(pid_t thread, int status) {
  const int signal = WSTOPSIG(status);
  const int event = status >> 16;
  // After SIGSTOP or Ctrl-Z the thread stays stopped, as it would untraced.
  const bool is_job_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
  ptrace(is_job_stop ? PTRACE_LISTEN : PTRACE_CONT, thread, nullptr, event == 0 ? signal : 0);
}

absl::StatusOr<pid_t> StartTraced(const v1::StartSession& request) {
  const v1::Process& launcher = request.follow().launcher();
  absl::Status traced;
  const auto trace = [&](pid_t pid) {
    if (ptrace(PTRACE_SEIZE, pid, nullptr,
               PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC) != 0) {
      traced = WithNextStep(ErrnoError("trace the launcher"), "See `jdbg doctor`.");
    }
  };
  ASSIGN_OR_RETURN(
      Subprocess process,
      Subprocess::Start({.arguments = ToVector(launcher.arguments()),
                         .environment = ToEnvironment(launcher.environment()),
                         .folder = launcher.folder(),
                         .fds = {3, 4, 5},
                         .isolation = request.has_terminal() ? Isolation::kSessionWithTerminal
                                                             : Isolation::kSession,
                         .before_start = trace}));
  RETURN_IF_ERROR(traced);
  return process.Release();
}

// The kernel lets go of all the other processes when the calling thread ends.
absl::StatusOr<pid_t> AwaitChild(const v1::StartSession& request) {
  RETURN_IF_ERROR(StartTraced(request).status());
  const std::string& wanted = request.follow().child();
  std::set<std::string> seen;
  int status = 0;
  for (pid_t pid = 0; (pid = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL))) > 0;) {
    if (!WIFSTOPPED(status)) continue;
    if (status >> 16 == PTRACE_EVENT_EXEC) {
      const std::vector<std::string> names = ProcessNames(pid);
      if (std::ranges::count(names, wanted) > 0) {
        kill(pid, SIGSTOP);
        ptrace(PTRACE_DETACH, pid, nullptr, nullptr);
        return pid;
      }
      if (seen.size() < kMaxNamesShown) seen.insert(Printable(names.front()));
    }
    ResumeTraced(pid, status);
  }
  return absl::NotFoundError(
      absl::StrCat("the launcher ended without starting ", wanted,
                   "\nName one of those that ran: ", absl::StrJoin(seen, ", "), "."));
}

}  // namespace

absl::Status FollowAndDebug(const Path& request_file) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(request_file));
  v1::StartSession request;
  if (!request.ParseFromString(bytes)) return absl::DataLossError("the request is damaged");
  AdoptOrphans();
  ASSIGN_OR_RETURN(const pid_t child, std::async(std::launch::async, AwaitChild, request).get());

  std::vector<std::string> words = ToVector(request.debugger().arguments());
  words.insert(words.end(), {"-p", std::to_string(child)});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::signal(SIGPIPE, SIG_DFL);
  execvp(arguments.front(), arguments.data());
  return ErrnoError("start " + words.front());
}

}  // namespace jdbg::agent
