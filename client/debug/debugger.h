#ifndef JDBG_CLIENT_DEBUG_DEBUGGER_H_
#define JDBG_CLIENT_DEBUG_DEBUGGER_H_

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/debug/debugger_choice.h"
#include "client/debug/dump.h"
#include "client/debug/text_filter.h"
#include "client/debug/types.h"
#include "client/faults/source_finder.h"
#include "client/mi/channel.h"
#include "client/target/launch.h"
#include "client/target/remote_session.h"

namespace jdbg::debug {

// The debug core: cuda-gdb or gdb on a board, behind typed operations and events.
//
// Operations block, and may come from any thread but the listener's. The listener runs on the
// session's receiving thread. When the debugger refuses something, the status is
// FailedPrecondition with its own words; after Ended, every operation fails.
class Debugger {
 public:
  struct Options {
    DebuggerChoice choice;
    // With a dump, the program may be empty.
    Launch launch;
    std::optional<Dump> dump;
    // For a dump that must first be sent to the board.
    ProgressCallback on_progress;
  };

  // Loads the program, without starting it, and the dump.
  static absl::StatusOr<std::unique_ptr<Debugger>> Start(AgentClient& agent, Options options,
                                                         Listener listener);
  ~Debugger();

  // Runs one of the debugger's own commands: a line, or a block up to its `end`. If it resumes the
  // program, this waits for the stop, unless the command ends with `&`.
  absl::Status Execute(const std::vector<std::string>& lines);
  // Returns the command's text instead of sending it to the listener.
  absl::StatusOr<std::string> Capture(const std::string& command);
  // The whole lines that `partial` could become.
  absl::StatusOr<std::vector<std::string>> Complete(const std::string& partial);

  // Starts the program and waits for its first kernel launch; or for `main`, where kernels cannot
  // be debugged.
  absl::StatusOr<Stop> RunToStart();
  // Returns at once. The stop arrives as an event, and from WaitForStop.
  absl::Status Resume(Motion motion);
  absl::StatusOr<Stop> WaitForStop();
  // Pauses the program, or breaks off the command that is being executed. Never blocks.
  void Interrupt();
  bool is_running() const;

  // Returns its number. One whose location is not known yet waits for a library that has it.
  absl::StatusOr<int> InsertBreakpoint(const std::string& location);
  absl::StatusOr<std::vector<Frame>> Backtrace(int max_frames);
  absl::StatusOr<std::vector<Variable>> Variables();
  absl::StatusOr<std::string> Evaluate(const std::string& expression);
  absl::StatusOr<Frame> FocusOn(const GpuThread& thread);
  // If the program has stopped for a GPU fault since the last call, explains that. It leaves the
  // focus on some thread of the warp.
  absl::StatusOr<std::optional<v1::Explanation>> ExplainNewFault(
      const faults::SourceFinder& sources);
  // Moves the focus to the fault's thread, and shows the frame that has its line.
  absl::Status FocusOn(const v1::Fault& fault);
  // Where a function, FILE:LINE or *ADDRESS is.
  absl::StatusOr<SourceLocation> Locate(const std::string& location);

  // For commands that need a file on the board. It is removed with the session.
  Path ScratchPath(const std::string& name) const;
  // For the program's input and terminal.
  RemoteSession& session() { return *session_; }
  // Ends the debugger and the program, and waits until they are gone.
  void End();

 private:
  Debugger(AgentClient& agent, DebuggerChoice choice, Listener listener);

  absl::Status Configure(const Launch& launch, const Environment& login);
  absl::Status OpenDump(const Dump& dump);
  absl::Status FollowRedeploy();
  absl::Status TypeAndWait(const std::vector<std::string>& lines);

  void OnOutput(v1::Stream stream, absl::string_view data);
  void OnRecord(const mi::Record& record);
  void SetRunning(bool running, const std::optional<Stop>& stop);
  void OnEnd(const RemoteSession::Outcome& outcome);

  AgentClient& agent_;
  const DebuggerChoice choice_;
  const Listener listener_;
  TextFilter text_;
  mi::Channel channel_;
  // As the launch names it, and where that led when it was loaded.
  Path program_;
  Path loaded_program_;
  std::atomic<bool> end_requested_ = false;
  std::atomic<int> breakpoints_created_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool running_ = false;
  std::optional<Stop> last_stop_;
  bool is_stop_explained_ = false;
  // What operations fail with once the debugger is gone.
  absl::Status gone_;
  // Why kernels cannot be debugged, until a command has failed with it.
  absl::Status known_failure_;

  // Last, so that its thread ends before the rest is destroyed.
  std::unique_ptr<RemoteSession> session_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_DEBUGGER_H_
