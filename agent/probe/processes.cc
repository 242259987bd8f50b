#include "agent/probe/processes.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/platform/accounts.h"
#include "base/process_status.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr size_t kMaxCommandBytes = 4096;

std::string AsOneLine(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\n", "?"}});
}

uint64_t LeadingNumber(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 10); }

bool LeadsElsewhere(const Path& theirs, const Path& ours) {
  std::error_code unknown;
  return !std::filesystem::equivalent(theirs, ours, unknown) && !unknown;
}

// One entry of /proc.
class ProcessEntry {
 public:
  explicit ProcessEntry(pid_t pid)
      : pid_(pid), folder_(absl::StrCat("/proc/", pid)), status_(ReadProcessStatus(pid)) {}

  // A kernel thread has no arguments, and neither has a process that has ended.
  bool IsProgram() const { return !Read("cmdline").empty(); }

  v1::RunningProcess Summarize(const System& system) {
    v1::RunningProcess process;
    process.set_pid(pid_);
    process.set_parent(LeadingNumber(status_["PPid"]));
    const std::string user = UserName(system, owner());
    process.set_user(user.empty() ? std::to_string(owner()) : AsOneLine(user));
    process.set_name(AsOneLine(ProcessNames(pid_).front()));
    process.set_command(
        AsOneLine(absl::StrJoin(ReadWords("cmdline"), " ").substr(0, kMaxCommandBytes)));
    const std::string groups = Read("cgroup");
    static const LazyRE2 kService = {
        R"((?m)^\d+:(?:name=systemd)?:.*/([!-.0-~]+\.service)(?:/|$))"};
    RE2::PartialMatch(groups, *kService, process.mutable_unit());
    // What a desktop starts is below the user's own systemd, and is no service.
    if (absl::StartsWith(process.unit(), "user@")) process.clear_unit();
    static const LazyRE2 kContainer = {"[/-]([0-9a-f]{12})[0-9a-f]{52}"};
    if (LeadsElsewhere(folder_ / "root", "/") &&
        !RE2::PartialMatch(groups, *kContainer, process.mutable_container())) {
      process.set_container("yes");
    }
    if (access((folder_ / "fd").c_str(), R_OK) == 0) process.set_uses_gpu(HasGpuOpen());
    return process;
  }

  v1::RunningProcess::Access DescribeAccess(const System& system) {
    v1::RunningProcess::Access access;
    access.set_obstacle(FindObstacle(system));
    const Environment environment = ParseEnvironment(ReadWords("environ"));
    // Whatever WATCHDOG_PID says: under a wrapper script, a child is the one that reports.
    access.set_watchdog_microseconds(LeadingNumber(ValueOf(environment, "WATCHDOG_USEC")));
    access.set_is_user_unit(absl::StrContains(Read("cgroup"), "/user@"));
    const Path chosen = ValueOf(environment, "TMPDIR");
    const Path temp = chosen.is_absolute() ? chosen : "/tmp";
    const Path theirs = folder_ / "root" / temp.relative_path();
    access.set_temp_folder(IsFolder(temp) && !LeadsElsewhere(theirs, temp) ? temp : theirs);
    access.set_catches_termination(IsInSignalMask(status_["SigCgt"], SIGTERM));
    return access;
  }

 private:
  std::string Read(const char* name) const { return ReadFile(folder_ / name).value_or(""); }
  std::vector<std::string> ReadWords(const char* name) const {
    return absl::StrSplit(Read(name), '\0', absl::SkipEmpty());
  }
  uid_t owner() { return LeadingNumber(status_["Uid"]); }

  bool HasGpuOpen() const {
    static const LazyRE2 kNode = {"/dev/(?:nvidia(?:ctl|[0-9]+)|nvhost-.*gpu|nvgpu/.*)"};
    return std::ranges::any_of(ListFolder(folder_ / "fd"), [](const Path& descriptor) {
      std::error_code closed;
      return RE2::FullMatch(std::filesystem::read_symlink(descriptor, closed).string(), *kNode);
    });
  }

  std::string FindObstacle(const System& system) {
    if (const auto tracer = static_cast<pid_t>(LeadingNumber(status_["TracerPid"])); tracer != 0) {
      const std::string name = AsOneLine(ReadProcessStatus(tracer)["Name"]);
      return absl::StrCat(name, " (process ", tracer,
                          ") traces it already\nEnd that first; see `jdbg session list`.");
    }
    // The kernel opens this for whoever may attach, and for nobody else.
    if (OpenFile(folder_ / "mem", O_RDONLY).ok()) return "";
    constexpr const char* kAsRoot = "`jdbg target add NAME USER@HOST --via 'sudo -n'`";
    if (geteuid() == 0) {
      return "even root may not trace it here\nStart a container with --cap-add SYS_PTRACE. "
             "Outside one, see what `jdbg doctor` says of the ptrace scope.";
    }
    if (owner() != geteuid()) {
      return absl::StrCat(
          "it belongs to another user\nAdd the board again as that user, or as "
          "root with ",
          kAsRoot, ".");
    }
    if (const auto scope = system.ReadNumber("/proc/sys/kernel/yama/ptrace_scope"); scope > 0) {
      return absl::StrCat("kernel.yama.ptrace_scope is ", *scope,
                          ", so a debugger cannot attach\nOn the board: sudo sysctl "
                          "kernel.yama.ptrace_scope=0");
    }
    return absl::StrCat(
        "it has rights that this login lacks, or forbids tracing\nAdd the board "
        "again as root, with ",
        kAsRoot, ".");
  }

  const pid_t pid_;
  const Path folder_;
  std::map<std::string, std::string> status_;
};

absl::StatusOr<pid_t> MainProcessOf(const System& system, const std::string& unit) {
  if (system.init_system() != InitSystem::kSystemd) {
    return absl::FailedPreconditionError("the board does not run systemd\nGive a name or a pid.");
  }
  for (const char* manager : {"--system", "--user"}) {
    ASSIGN_OR_RETURN(const CommandResult shown,
                     system.Run({"systemctl", manager, "show", "--property=MainPID", "--", unit}));
    if (pid_t pid = 0; RE2::PartialMatch(shown.output, R"(MainPID=([1-9]\d*))", &pid)) return pid;
  }
  return 0;
}

absl::StatusOr<std::vector<pid_t>> SelectProcesses(const System& system,
                                                   const v1::ListProcessesRequest& request) {
  if (request.has_pid()) return std::vector{static_cast<pid_t>(request.pid())};
  if (request.has_unit()) {
    ASSIGN_OR_RETURN(const pid_t pid, MainProcessOf(system, request.unit()));
    return std::vector{pid};
  }
  std::vector<pid_t> pids;
  for (const Path& folder : ListFolder("/proc")) {
    pid_t pid = 0;
    if (absl::SimpleAtoi(folder.filename().string(), &pid) &&
        (!request.has_name() || std::ranges::count(ProcessNames(pid), request.name()) > 0)) {
      pids.push_back(pid);
    }
  }
  std::ranges::sort(pids);
  return pids;
}

}  // namespace

absl::StatusOr<v1::ListProcessesResponse> ListProcesses(const System& system,
                                                        const v1::ListProcessesRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<pid_t> pids, SelectProcesses(system, request));
  v1::ListProcessesResponse response;
  for (const pid_t pid : pids) {
    ProcessEntry entry(pid);
    if (!entry.IsProgram()) continue;
    v1::RunningProcess& process = *response.add_processes() = entry.Summarize(system);
    if (request.only_case() != v1::ListProcessesRequest::ONLY_NOT_SET) {
      *process.mutable_access() = entry.DescribeAccess(system);
    }
  }
  return response;
}

}  // namespace jdbg::agent
