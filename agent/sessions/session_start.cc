#include "agent/sessions/session_start.h"

#include <unistd.h>

#include "agent/faults/recorder_install.h"
#include "agent/faults/sanitizer.h"
#include "agent/platform/tegra.h"
#include "agent/probe/gpu_access.h"
#include "base/shell.h"
#include "base/text.h"
#include "proto/fields.h"

namespace jdbg::agent {
namespace {

absl::Status PutFollowerFirst(const v1::StartSession& request, const Path& scratch,
                              v1::Process& process) {
  const Path file = scratch / "follow";
  *process.mutable_arguments() =
      ToField(std::vector<std::string>{"/proc/self/exe", "follow", file});
  return ReplaceFile(file, request.SerializeAsString());
}

absl::Status AddCatching(const SessionHome& home, const v1::StartSession& request,
                         internal::KeeperStart& start) {
  Environment environment = ToEnvironment(request.program().environment());
  const DumpSupport support = ProbeDumpSupport(home.system, environment);
  *start.mutable_catch_faults() = request.catch_faults();
  start.set_dump_folder(home.dumps);
  start.set_board_root(home.system.root());
  start.set_has_gpu(support.has_driver || FindTegraChip(home.system).has_value());
  start.set_has_dump_flags(support.has_flags);
  start.set_no_dump_reason(support.obstacle);
  AppendToPath(support.library_folder, "LD_LIBRARY_PATH", environment);
  *start.mutable_process()->mutable_environment() = ToField(environment);
  if (request.catch_faults().sanitizer().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> sanitizer,
                   FindSanitizer(home.system, environment, request.catch_faults()));
  *start.mutable_sanitizer() = ToField(sanitizer);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<ScratchFolder>> MakeScratchFolder(const SessionHome& home,
                                                                 const std::string& id,
                                                                 const v1::StartSession& request) {
  if (request.has_program()) return nullptr;
  const std::string chosen = ToEnvironment(request.debugger().environment())["TMPDIR"];
  const bool is_plain = ShellQuote(chosen) == chosen && Path(chosen).is_absolute();
  ASSIGN_OR_RETURN(std::unique_ptr<ScratchFolder> folder,
                   ScratchFolder::Create(home.scratch_records, is_plain ? chosen : "/tmp", id));
  for (const auto& [name, target] : request.scratch_links()) {
    if (symlink(target.c_str(), (folder->path() / Path(name).filename()).c_str()) != 0) {
      return ErrnoError("link to " + target);
    }
  }
  return folder;
}

// The program runs without it too. Returns null then, and notes why.
std::unique_ptr<ScratchFolder> ProvideRecorder(const SessionHome& home, const std::string& id,
                                               const v1::StartSession& request,
                                               internal::KeeperStart& start) {
  if (!request.provides_recorder() && !request.has_catch_faults()) return nullptr;
  const auto& arguments = request.program().arguments();
  start.set_no_recorder_reason(
      ReasonNotToRecord(arguments.empty() ? request.note().program() : arguments[0]));
  if (!start.no_recorder_reason().empty()) return nullptr;
  auto folder = ScratchFolder::Create(home.scratch_records, RecorderParent(), id + "-recorder");
  const absl::Status status = folder.ok() ? InstallRecorder((*folder)->path()) : folder.status();
  if (status.ok()) {
    start.set_recorder_folder((*folder)->path());
    return *std::move(folder);
  }
  start.set_no_recorder_reason(Printable(SplitLines(std::string(status.message())).front()));
  start.add_warnings(
      "the recorder cannot be loaded, so jdbg will not see launches, a crash's backtrace or a "
      "child's crash: " +
      start.no_recorder_reason() + "\nMake room in /dev/shm or /tmp, and let code run from there.");
  return nullptr;
}

void PassRecorderToDebugger(const Path& folder, v1::StartSession& request) {
  if (!request.has_follow()) {
    return request.mutable_debugger()->add_environment("JDBG_RECORDER=" +
                                                       RecorderPath(folder).string());
  }
  v1::Process& launcher = *request.mutable_follow()->mutable_launcher();
  Environment environment = ToEnvironment(launcher.environment());
  PreloadRecorder(folder, environment);
  *launcher.mutable_environment() = ToField(environment);
}

}  // namespace

v1::Process Subject(const v1::StartSession& request) {
  if (!request.has_hold()) return request.has_debugger() ? request.debugger() : request.program();
  // With a process of its own, a hold ends in all the ways that any session does.
  v1::Process idle;
  idle.add_arguments("/proc/self/exe");
  idle.add_arguments("idle");
  return idle;
}

void SessionFolders::Remove() const {
  if (scratch != nullptr) scratch->Remove();
  if (recorder != nullptr) recorder->Remove();
}

absl::StatusOr<internal::KeeperStart> PrepareStart(const SessionHome& home, const std::string& id,
                                                   v1::StartSession request, const Lease* lease,
                                                   SessionFolders& folders) {
  internal::KeeperStart start;
  ASSIGN_OR_RETURN(folders.scratch, MakeScratchFolder(home, id, request));
  const Path scratch = folders.scratch != nullptr ? folders.scratch->path() : Path();
  folders.recorder = ProvideRecorder(home, id, request, start);
  if (folders.recorder != nullptr && request.has_debugger())
    PassRecorderToDebugger(folders.recorder->path(), request);
  *start.mutable_process() = Subject(request);
  if (lease != nullptr && lease->software_preemption() && request.has_debugger()) {
    start.mutable_process()->add_environment("CUDA_DEBUGGER_SOFTWARE_PREEMPTION=1");
  }
  if (request.has_debugger() && request.has_follow()) {
    RETURN_IF_ERROR(PutFollowerFirst(request, scratch, *start.mutable_process()));
  }
  start.set_controls_terminal(request.has_program() && request.has_terminal());
  start.set_is_test(request.is_test() && request.has_program() && !request.has_terminal());
  start.set_scratch_folder(scratch);
  *start.mutable_limits() = request.has_limits() ? request.limits() : home.limits;
  if (request.has_program() && request.has_catch_faults()) {
    RETURN_IF_ERROR(AddCatching(home, request, start));
  }
  return start;
}

}  // namespace jdbg::agent
