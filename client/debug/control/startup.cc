#include "client/debug/control/startup.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/backend.h"
#include "client/debug/backend/setup.h"
#include "client/debug/control/message_loop.h"
#include "client/debug/control/run_control.h"
#include "client/debug/inspect/printers.h"
#include "client/debug/inspect/queries.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"
#include "client/lib/target/agent_client.h"

namespace jdbg::debug {
namespace {

using Replies = std::vector<mi::Channel::Reply>;

absl::Status CallEach(Core& core, const std::vector<std::string>& requests) {
  for (const mi::Channel::Reply& reply : core.channel().CallAll(requests))
    RETURN_IF_ERROR(reply.status);
  return absl::OkStatus();
}

// Sends the preferences, and then `needed`. Returns all the replies.
absl::StatusOr<Replies> Configure(Core& core, const std::vector<std::string>& needed) {
  std::vector<std::string> requests = {mi::ConsoleRequest(kKeepSourceClosed),
                                       mi::ConsoleRequest(LoadPrintersCommand()),
                                       mi::ConsoleRequest(kTestPrinters)};
  for (const std::string& command : Preferences()) requests.push_back(mi::ConsoleRequest(command));
  const size_t optional_count = requests.size();
  requests.insert(requests.end(), needed.begin(), needed.end());
  Replies replies = core.channel().CallAll(requests);
  if (!replies.front().status.ok()) core.text().DistrustBoardSource();
  if (absl::StrContains(replies[2].status.message(), "Undefined")) core.output().NoteLackOfPython();
  for (size_t i = 0; i < replies.size(); ++i) {
    const absl::Status& status = replies[i].status;
    if (i >= optional_count || !absl::IsFailedPrecondition(status)) RETURN_IF_ERROR(status);
  }
  ASSIGN_OR_RETURN(const BoardFile program, core.backend().IdentifyProgram());
  core.builds().Add(program);
  return replies;
}

absl::Status LoadProgram(Core& core) {
  ASSIGN_OR_RETURN(const std::vector<std::string> requests, core.backend().PrepareProgram());
  const absl::StatusOr<Replies> replies = Configure(core, requests);
  if (absl::IsFailedPrecondition(replies.status())) {
    // A server that did not start is the cause of what the debugger says, and ends the session.
    if (!core.backend().root_folder().empty()) {
      core.loop().WaitUntil([] { return false; }, absl::Seconds(1)).IgnoreError();
      RETURN_IF_ERROR(core.loop().CheckMaySend());
    }
    return WithNextStep(WithContext(replies.status(), "the debugger cannot load the program"),
                        "Check that it is there, and is a binary built for the board's CPU.");
  }
  RETURN_IF_ERROR(replies.status());
  if (!core.backend().runs_script() &&
      absl::StrContains(absl::AsciiStrToLower(replies->back().printed), "no debugging symbols")) {
    core.advisor().NoteProgramWithoutSymbols();
    core.output().Warn(absl::StrCat(core.backend().program_path().filename().string(),
                                    " has no debug information. Build it with -g -G, as `jdbg "
                                    "deploy` does, and do not strip it.\n"));
  }
  return absl::OkStatus();
}

absl::Status UseLoadedBuilds(Core& core) {
  ASSIGN_OR_RETURN(const std::vector<std::string> requests, core.backend().PrepareLoadedBuilds());
  return CallEach(core, requests);
}

absl::Status OpenDump(Core& core) {
  RETURN_IF_ERROR(UseLoadedBuilds(core));
  RETURN_IF_ERROR(core.backend().PrepareDump());
  const bool is_gpu = core.subject().kind == Subject::Kind::kGpuDump;
  const absl::Status opened = core.channel().Type({absl::StrCat(
      "target ", is_gpu ? "cudacore " : "core ", core.backend().dump_path().string())});
  core.run().AcceptStop();
  return WithContext(opened, "cannot open the dump");
}

absl::Status AwaitProcess(Core& core) {
  RunControl& run = core.run();
  const absl::StatusOr<Replies> replies = Configure(core, {"-thread-info"});
  std::string complaints = core.output().Drop();
  RETURN_IF_ERROR(replies.status());
  // A debugger that could not attach goes on as if nothing had been asked of it.
  if (replies->back().results["threads"].items.empty()) {
    complaints += replies->front().logged;
    return absl::PermissionDeniedError(absl::StrCat(
        "the debugger could not attach: ",
        SplitLines(absl::StrCat("\n", absl::StripAsciiWhitespace(complaints))).back(),
        "\nSee `jdbg doctor`. A container must be started with --cap-add SYS_PTRACE."));
  }
  ASSIGN_OR_RETURN(const bool is_stopping, HasRunningThread(core.channel()));
  if (is_stopping) RETURN_IF_ERROR(run.WaitForStop());
  run.AcceptStop();
  core.ShowRunning(false);
  core.builds().Add(absl::StrCat("/proc/", run.pid(), "/exe"));
  RETURN_IF_ERROR(UseLoadedBuilds(core));
  if (core.subject().kind == Subject::Kind::kAttach) return core.channel().Type({"frame"});
  // This undoes the SIGSTOP that kept it for the debugger.
  return CallEach(core, {mi::ConsoleRequest("handle SIGCONT nostop noprint"),
                         mi::ConsoleRequest(absl::StrCat("shell kill -CONT ", run.pid()))});
}

absl::Status ResumeKeptSession(Core& core) {
  RunControl& run = core.run();
  // If a console had let the program run, the debugger reads nothing until the next stop. A console
  // can wait for that. An editor cannot pause a session that has not started.
  if (!core.output().shows_stops() &&
      absl::IsDeadlineExceeded(core.channel().Sync(absl::Seconds(1))))
    run.InterruptDebugger();
  RETURN_IF_ERROR(core.channel().Type({"echo"}));
  ASSIGN_OR_RETURN(const Replies replies, Configure(core, {"-break-list", "-list-thread-groups"}));
  for (const mi::Value& group : replies.back().results["groups"].items) {
    if (const std::optional<int> pid = group["pid"].AsInt())
      run.AdoptProcess(group["id"].text, *pid);
  }
  core.breakpoints().Inherit();
  ASSIGN_OR_RETURN(const bool runs, HasRunningThread(core.channel()));
  if (runs) return absl::OkStatus();
  if (!run.is_running()) {
    // The stop that came meanwhile is shown, whatever caused it.
    run.Pause();
    return absl::OkStatus();
  }
  run.AcceptStop();
  core.ShowRunning(false);
  return run.pid() == 0 ? absl::OkStatus() : core.channel().Type({"frame"});
}

}  // namespace

absl::Status StartUp(Core& core) {
  switch (core.subject().kind) {
    case Subject::Kind::kResume:
      return ResumeKeptSession(core);
    case Subject::Kind::kAttach:
    case Subject::Kind::kChild:
      return AwaitProcess(core);
    default:
      RETURN_IF_ERROR(LoadProgram(core));
      return core.subject().is_dump() ? OpenDump(core) : absl::OkStatus();
  }
}

absl::Status LoadNewBuild(Core& core) {
  ASSIGN_OR_RETURN(const std::optional<Backend::NewBuild> build, core.backend().FindNewBuild());
  if (!build) return absl::OkStatus();
  const MessageLoop::Shield shield(core.loop());
  core.output().Show(core.backend().program_path().filename().string() +
                     " was deployed again; loading that.\n");
  if (core.run().is_running()) {
    core.channel().Capture("kill").IgnoreError();
    core.run().AcceptStop();
  }
  core.compiled().ForgetVariant();
  core.builds().Clear();
  core.builds().Add(build->file);
  return CallEach(core, build->requests);
}

}  // namespace jdbg::debug
