#ifndef JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINTS_H_
#define JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINTS_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/debug/control/break_command.h"
#include "client/debug/control/breakpoint_store.h"
#include "client/debug/control/output.h"
#include "client/debug/control/run_control.h"
#include "client/lib/mi/channel.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// Changes the debugger's breakpoints, for commands and for editors alike.
class Breakpoints {
 public:
  static constexpr int kMaxPerFile = 1000;

  Breakpoints(BreakpointStore& store, mi::Channel& channel, RunControl& run, Output& output,
              std::vector<Path> source_roots)
      : store_(store),
        channel_(channel),
        run_(run),
        output_(output),
        source_roots_(std::move(source_roots)) {}

  // It may give a better location, for a breakpoint with or without a condition or a message.
  using Relocator = std::function<std::string(const std::string& location, bool is_selective)>;
  void SetRelocator(Relocator relocator) { relocator_ = std::move(relocator); }

  // These three need the program stopped.
  // Returns its number. One whose location is not known yet waits for a library that has it.
  absl::StatusOr<int> Set(const BreakCommand& command, const std::string& log_message = "");
  // The debugger cannot move one, so this replaces it with another, and tells of the new number.
  absl::Status SetAgain(const BreakpointState& state, const std::string& condition);
  // The `condition` command. It takes `block`, `thread` and `pixel` too.
  absl::Status SetCondition(const std::string& arguments);

  // An editor names all the breakpoints of a file at once. Those that have not changed stay.
  absl::StatusOr<v1::SetBreakpointsResponse> Replace(const v1::SetBreakpointsRequest& request,
                                                     const std::function<void()>& before_change);
  // Those of Replace that are no longer as they were last reported.
  std::vector<v1::Breakpoint> TakeChanges();

  struct Hits {
    std::vector<std::string> log_messages;
    // Of a breakpoint that is no log point, or zero.
    int stopper = 0;
    // That one has commands of the user's.
    bool has_commands = false;
  };
  // `named` is the one that the debugger has named for the stop.
  Hits TakeHits(int named);
  bool IsLogPoint(int number) const;
  // Call it when breakpoints have changed.
  void NoteLogPoints();
  // For a session that was resumed: an editor's list for a file replaces those that are in it.
  void Inherit();

  // A stop inside a function that an expression calls would abandon the expression. So log points
  // are off while this exists, if `expression` may call one.
  class QuietLogPoints {
   public:
    QuietLogPoints(Breakpoints& breakpoints, const std::string& expression);
    QuietLogPoints(const QuietLogPoints&) = delete;
    QuietLogPoints& operator=(const QuietLogPoints&) = delete;
    ~QuietLogPoints();

   private:
    mi::Channel& channel_;
    std::string numbers_;
  };

 private:
  using Wanted = v1::SetBreakpointsRequest::Wanted;

  absl::StatusOr<int> Create(const BreakCommand& command);
  // `line` is a `condition` command, and `refusal` the debugger's answer.
  absl::Status ForceCondition(const std::string& line, const absl::Status& refusal);
  void SetScript(int number, const std::vector<std::string>& script);
  absl::StatusOr<int> Insert(const std::string& file,
                             const absl::StatusOr<std::string>& name_in_build,
                             const Wanted& wanted);
  absl::StatusOr<std::string> NameInBuild(const Path& file);

  BreakpointStore& store_;
  mi::Channel& channel_;
  RunControl& run_;
  Output& output_;
  const std::vector<Path> source_roots_;
  Relocator relocator_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINTS_H_
