#include "client/debug/control/shutdown.h"

#include "absl/time/time.h"
#include "client/debug/backend/backend.h"
#include "client/debug/control/run_control.h"
#include "client/debug/inspect/queries.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"

namespace jdbg::debug {
namespace {

constexpr absl::Duration kTimeToQuit = absl::Seconds(5);
// To pause, and then to clean up after SIGTERM or to be detached from.
constexpr absl::Duration kTimeToShutDown = absl::Seconds(15);

bool PauseToQuit(Core& core) {
  if (core.run().is_running()) core.run().Pause();
  const bool has_stopped = core.run().WaitForStop(kTimeToQuit).ok();
  core.output().Drop();
  if (has_stopped) core.run().AcceptStop();
  return has_stopped;
}

void QuitCleanly(Core& core) {
  RunControl& run = core.run();
  mi::Channel& channel = core.channel();
  // A request that the end has cut short may be about to finish.
  core.loop()
      .WaitUntil([&] { return !channel.awaits_answer(); }, absl::Milliseconds(500))
      .IgnoreError();
  const bool is_live = run.pid() != 0 && !core.subject().is_dump();
  if (is_live && core.subject().is_attached) {
    // The agent knows whether it can safely be paused, and lets a call of the debugger's finish.
    if (run.is_running() || channel.is_typing() || channel.awaits_answer() || IsInsideCall(channel))
      return;
    channel.Capture("detach").IgnoreError();
  } else if (is_live && core.backend().CatchesTermination(run.pid())) {
    // gdb would use SIGKILL, and a camera that is not closed does not open again.
    if (!PauseToQuit(core)) return;
    channel.CallAll({"-break-delete", mi::ConsoleRequest("handle SIGTERM nostop noprint pass"),
                     mi::ConsoleRequest("signal SIGTERM &")});
    run.WaitForStop(kTimeToQuit).IgnoreError();
  }
  // Through a server, gdb takes no command while the program runs.
  if (is_live && !core.backend().root_folder().empty() && run.is_running()) PauseToQuit(core);
  // gdb would detach from a launcher's child, and let it run on.
  if (run.pid() != 0 && core.subject().kind == Subject::Kind::kChild && !run.is_running())
    channel.Capture("kill").IgnoreError();
  // Left to quit by itself, cuda-gdb releases the GPU and removes its files.
  if (channel.is_typing() || channel.awaits_answer()) return;
  channel.Post("-gdb-exit");
  core.loop().WaitUntil([&] { return core.end().has_value(); }, kTimeToQuit).IgnoreError();
}

}  // namespace

void ShutDown(Core& core) {
  core.backend().ExpectEnd();
  if (!core.end() && core.sends_events()) {
    core.loop().Reopen(kTimeToShutDown);
    QuitCleanly(core);
  }
  core.backend().End();
  // The last output has arrived, and waits to be passed on.
  core.loop().Reopen(kTimeToQuit);
  core.loop().WaitUntil([&] { return core.end().has_value(); }).IgnoreError();
}

}  // namespace jdbg::debug
