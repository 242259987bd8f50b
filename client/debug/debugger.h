#ifndef JDBG_CLIENT_DEBUG_DEBUGGER_H_
#define JDBG_CLIENT_DEBUG_DEBUGGER_H_

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/debug/array_reader.h"
#include "client/debug/breakpoints.h"
#include "client/debug/debugger_choice.h"
#include "client/debug/dump.h"
#include "client/debug/gpu_views.h"
#include "client/debug/inspector.h"
#include "client/debug/loaded_builds.h"
#include "client/debug/text_filter.h"
#include "client/debug/types.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/mi/channel.h"
#include "client/lib/remote/tunnel.h"
#include "client/lib/target/launch.h"
#include "client/lib/target/remote_session.h"

namespace jdbg::debug {

// The debug core: cuda-gdb or gdb, on a board or on the host, behind typed operations and events.
//
// Operations block, and may come from any thread but the listener's. The listener runs on the
// sessions' receiving threads, and on those of operations. When the debugger refuses something, the
// status is FailedPrecondition with its own words; after Ended, every operation fails.
class Debugger {
 public:
  // At most one of `dump`, `process`, `child` and `kept` is set. With none, the launch's program is
  // loaded and not started.
  struct Options {
    DebuggerChoice choice;
    Launch launch;
    std::optional<Dump> dump;
    // To attach to.
    std::optional<v1::RunningProcess> process;
    // The launch starts at once, and the first of its descendants that has this name is debugged.
    std::string child;
    // A session to take up.
    std::optional<v1::SessionSummary> kept;

    // For a CPU core file, or a process to attach to.
    LoadedBuilds loaded;
    // Has the symbol store, and the cache of libraries. A debugger on the host needs it.
    Path jdbg_home;
    SourceLookup find_source;
    // For a dump that is sent to the board, and libraries that are fetched from it.
    ProgressCallback on_progress;
  };

  // Open, then Prepare.
  static absl::StatusOr<std::unique_ptr<Debugger>> Start(AgentClient& board, Options options,
                                                         Listener listener);
  // Waits for the board, and starts the session.
  static absl::StatusOr<std::unique_ptr<Debugger>> Open(AgentClient& board, Options options,
                                                        Listener listener);
  // Waits until the debugger has what the options name. Until then, only Interrupt, End and the
  // accessors may be used.
  absl::Status Prepare();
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

  // Pauses a program that runs, for as long as `action` takes.
  absl::Status WhilePaused(const std::function<absl::Status()>& action);
  // Why kernels cannot be debugged, if the debugger has let that be known since the last call.
  absl::Status TakeKnownFailure();

  // Returns its number. One whose location is not known yet waits for a library that has it. The
  // condition may begin with "block B thread T". A program that runs is paused for the moment.
  absl::StatusOr<int> InsertBreakpoint(const std::string& location,
                                       const std::string& condition = "");
  std::vector<BreakpointState> AllBreakpoints() const { return breakpoints_.book().All(); }
  std::optional<BreakpointState> FindBreakpoint(int number) const {
    return breakpoints_.book().Find(number);
  }
  absl::Status BreakOnLaunch(bool is_on);
  absl::Status BreakOnApiError(bool is_on);

  Inspector& inspector() { return inspector_; }
  // These are of the frame that has the focus.
  absl::StatusOr<std::vector<Frame>> Backtrace(int max_frames);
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

  absl::StatusOr<std::vector<ThreadGroup>> GroupThreads();
  absl::StatusOr<Comparison> CompareThreads(const std::string& expression, Neighbours neighbours);
  absl::StatusOr<ReadArrayResult> ReadArray(const ArrayRequest& request);

  bool is_cuda() const { return choice_.debugger.cuda(); }
  // For people: which debugger runs where, and why.
  std::string DescribePlacement() const;
  // For commands that need a file where the debugger runs. It is removed with the session.
  Path ScratchPath(const std::string& name) const;
  // Of that machine.
  AgentClient& agent() const { return choice_.host != nullptr ? *choice_.host : board_; }
  // For the program's input and terminal.
  RemoteSession& session() { return tunnel_ != nullptr ? tunnel_->session() : *session_; }
  // Ends the debugger, and waits until it is gone. The program is ended too, unless it was attached
  // to.
  void End();

 private:
  Debugger(AgentClient& board, Options options, Listener listener);

  // debugger_life.cc
  absl::Status OpenSession();
  absl::Status OpenTunnel();
  absl::Status FindPinnedBuild();
  absl::StatusOr<std::vector<mi::Channel::Reply>> Configure(std::vector<std::string> needed);
  absl::Status Load();
  absl::Status OpenDump(const Dump& dump);
  absl::Status AwaitProcess();
  absl::Status TakeUp();
  absl::Status FollowRedeploy();
  absl::Status UseLoadedBuilds();
  bool IsInsideCall();
  bool CatchesTermination();
  void TakeLeave();
  bool is_attached() const;

  // debugger.cc
  absl::Status Dispatch(const std::vector<std::string>& lines);
  absl::Status TypeAndWait(const std::vector<std::string>& lines);
  absl::StatusOr<bool> HasRunningThread();
  absl::Status RequireCuda() const;
  void Review();
  absl::Status ShowApiCaller();

  // debugger_events.cc
  void OnOutput(v1::Stream stream, absl::string_view data);
  void OnServerOutput(v1::Stream stream, absl::string_view data);
  void OnRecord(const mi::Record& record);
  void OnEnd(const RemoteSession::Outcome& outcome);
  void OnServerEnd(const RemoteSession::Outcome& outcome);
  void NoteKnownFailure(absl::string_view output);
  void SetRunning(bool running, const std::optional<Stop>& stop);
  // Returns whether the program has stopped within that time.
  bool AwaitStop(absl::Duration timeout);
  void Emit(Event event);
  // From the first call to the second, the debugger's own events are kept from the listener.
  void HoldEvents();
  std::vector<Event> ReleaseEvents();

  AgentClient& board_;
  Options options_;
  const DebuggerChoice& choice_ = options_.choice;
  const Listener listener_;
  TextFilter text_;
  mi::Channel channel_;
  Inspector inspector_{channel_};
  KnownBuilds builds_;
  Breakpoints breakpoints_;
  // Where the program's path led when it was loaded.
  BoardFile loaded_program_;
  std::atomic<bool> is_ready_ = false;
  // A launcher's child has not run yet, so `run` lets it.
  std::atomic<bool> is_at_start_ = false;
  std::atomic<bool> end_requested_ = false;
  // Zero when there is no process.
  std::atomic<int> pid_ = 0;
  std::mutex end_mutex_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool running_ = false;
  std::optional<Stop> last_stop_;
  bool is_stop_explained_ = false;
  bool is_stop_reviewed_ = false;
  std::optional<std::vector<Event>> held_;
  std::string last_advice_;
  // The end of what the server, or the agent in the debugger's place, wrote to its errors.
  std::string last_errors_;
  absl::Status server_failure_;
  // What operations fail with once the debugger is gone.
  absl::Status gone_;
  // Why kernels cannot be debugged, until a command has failed with it.
  absl::Status known_failure_;
  // The folder that stands for the board's root, which users are not shown.
  std::string root_prefix_;

  // Last, so that their threads end before the rest is destroyed.
  std::optional<remote::BoardRoot> root_;
  std::unique_ptr<RemoteSession> session_;
  std::unique_ptr<remote::Tunnel> tunnel_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_DEBUGGER_H_
