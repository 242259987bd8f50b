#ifndef JDBG_CLIENT_DEBUG_CONTROL_RUN_CONTROL_H_
#define JDBG_CLIENT_DEBUG_CONTROL_RUN_CONTROL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/debug/backend/backend.h"
#include "client/debug/control/message_loop.h"
#include "client/debug/control/output.h"
#include "client/debug/control/step.h"
#include "client/debug/inspect/inspector.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"

namespace jdbg::debug {

// Whether the program runs, and why. All that resumes or interrupts it goes through here.
//
// jdbg makes stops of its own: to change a breakpoint, and at a log point. After one of those the
// program goes on with what the user had asked for, unless the user has asked for a pause.
class RunControl {
 public:
  enum class State {
    kStopped,  // Or there is no process.
    kRunning,
    kPausing,    // An interrupt is on its way.
    kUndecided,  // The debugger has reported a stop. It has yet to be shown, or resumed from.
  };

  RunControl(MessageLoop& loop, Backend& backend, mi::Channel& channel, Output& output)
      : loop_(loop), backend_(backend), channel_(channel), output_(output) {}

  void OnRecord(const mi::Record& record);

  State state() const { return state_; }
  bool is_running() const { return state_ == State::kRunning || state_ == State::kPausing; }
  bool wants_pause() const { return wants_pause_; }
  // Zero when there is no process.
  int pid() const { return pids_.empty() ? 0 : pids_.rbegin()->second; }
  // Changes with each start and each stop.
  uint64_t moves() const { return moves_; }

  // For a session that finds the program already there.
  void Adopt(State state) { state_ = state; }
  void AdoptProcess(const std::string& group, int pid) { pids_[group] = pid; }

  // Says what the next command is for. Nothing means a step that cannot be restarted.
  // `thread` is the one that has the debugger's focus, if that is known.
  // See Step for the rest.
  void SetIntent(std::optional<Motion> motion, const ThreadRef& thread = {},
                 const std::string& command = "", const std::string& goal = "");
  absl::Status Resume(Motion motion, const ThreadRef& thread = {});
  // For the user. It also interrupts a typed command.
  void Pause();
  // Sends the debugger SIGINT, which it passes on to a program that runs.
  void InterruptDebugger();
  absl::Status WaitForStop(absl::Duration timeout = absl::InfiniteDuration());
  // Neither a GPU nor a server takes a breakpoint while the program runs.
  absl::Status WhilePaused(const std::function<absl::Status()>& action);

  // The rest is for the state kUndecided.
  const Stop& stop() const { return stop_; }
  // The process was killed or detached from, for which the debugger reports no stop.
  bool has_left_process() const { return has_left_process_; }
  void NoteKill() { stop_.signal = "SIGKILL"; }
  // Whether jdbg has caused the stop, and not the user or the program.
  bool is_own_stop() const { return is_own_stop_; }
  // Goes on with the user's intent. If it cannot, `stop` becomes a step's end or a pause.
  // `motion` stands in for a `continue`.
  bool GoOn(Motion motion = Motion::kContinue);
  void AcceptStop();
  // After an evaluation has failed. An interrupt that another stop overtook arrives as soon as the
  // program moves, even for a call. Returns whether to evaluate again.
  bool UndoCallThatLateInterruptHit();

  // Has the text of each stop held back until it is decided.
  void ExpectLogPoints(bool expects) { expects_log_points_ = expects; }
  bool expects_log_points() const { return expects_log_points_; }
  // The same, for any part that makes stops of its own.
  void ExpectOwnStops(const void* part, bool expects) {
    expects ? void(stoppers_.insert(part)) : void(stoppers_.erase(part));
  }

 private:
  void OnRunning();
  void OnStopped(const mi::Value& results);
  void OnProcessGone(const std::string& group);
  void Interrupt();

  MessageLoop& loop_;
  Backend& backend_;
  mi::Channel& channel_;
  Output& output_;

  State state_ = State::kStopped;
  uint64_t moves_ = 0;
  // The intent is to continue, a step, or else unknown.
  bool continues_ = true;
  std::optional<Step> step_;
  bool wants_pause_ = false;
  bool is_going_on_ = false;
  bool expects_log_points_ = false;
  std::set<const void*> stoppers_;
  // An interrupt that another stop overtakes is still delivered, after the next resume.
  int interrupts_in_flight_ = 0;
  absl::Time resumed_at_;

  Stop stop_;
  bool is_own_stop_ = false;
  bool is_late_interrupt_ = false;
  bool has_left_process_ = false;
  // The CPU thread that has the debugger's focus. Zero for a GPU thread.
  int thread_ = 0;
  // By the debugger's names of its thread groups.
  std::map<std::string, int> pids_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_RUN_CONTROL_H_
