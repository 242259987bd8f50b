#ifndef JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINT_STORE_H_
#define JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINT_STORE_H_

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/debug/inspect/types.h"
#include "client/lib/mi/record.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

// What has become of one breakpoint.
struct BreakpointState {
  // The line that its location names, if it names one.
  std::optional<SourceLocation> Asked() const;
  bool is_in_cuda_file() const;
  // Device code is in CUDA's own files, and in headers.
  bool is_in_cpu_file() const;

  int number = 0;
  // As it was typed.
  std::string location;
  bool is_enabled = true;
  bool is_temporary = false;
  bool has_condition = false;
  // As the debugger has it.
  std::string condition;
  // The part of it that came from `block`, `thread` or `pixel`.
  std::string thread_terms;
  int ignores = 0;
  bool has_commands = false;
  std::vector<std::string> script;
  // Where the debugger has put it, if anywhere. For a kernel that is not loaded yet, that is the
  // CPU's code that launches it.
  std::optional<SourceLocation> place;
  // cuda-gdb has found such code, and has turned the breakpoint off there.
  bool awaits_kernel = false;

  // In the latest run.
  int hits = 0;
  // It has been in code that could reach it.
  bool was_armed = false;
  bool had_invalid_condition = false;

  // Its condition or its message is in the GPU's code.
  bool is_compiled = false;
  // It was set at a line that has a probe, and so under the line's second name.
  bool is_beside_probe = false;
  // jdbg has found its thread, which the debugger does not count as a hit.
  bool has_found_thread = false;

  // It prints this and does not stop. Each {expression} is replaced by its value.
  std::string log_message;
  // It was there when this jdbg resumed the session.
  bool is_inherited = false;

  // Set if it came from SetBreakpoints.
  struct Request {
    std::string file;
    v1::SetBreakpointsRequest::Wanted wanted;
    v1::Breakpoint reported;
  };
  std::optional<Request> request;
};

// The debugger keeps a log point's message as commands that never run. So `info breakpoints`
// shows it, and it outlasts `save breakpoints` and this jdbg.
std::vector<std::string> ScriptOfLogPoint(const std::string& message);

// All of a session's breakpoints, whoever set them. It follows the debugger's news, and does no
// I/O.
class BreakpointStore {
 public:
  // Takes every record. Returns false for a warning that is no news to the user: that a condition
  // for a kernel is not valid in the CPU's code.
  bool Add(const mi::Record& record);

  std::vector<BreakpointState> All() const;
  std::optional<BreakpointState> Find(int number) const;
  // The highest number that there has been, of any kind of breakpoint.
  int newest() const { return newest_; }
  bool has_any_kind() const { return !counts_.empty(); }
  // Those of any kind that have asked for a stop since the program last resumed. The debugger names
  // only one for a stop, though several may share its address.
  const std::vector<int>& hit() const { return hit_; }
  void ForgetHits() { hit_.clear(); }
  // By number.
  std::map<int, BreakpointState>& states() { return states_; }
  // Those with a `request` that a command has deleted since the last call.
  std::vector<BreakpointState> TakeDeleted() { return std::exchange(deleted_, {}); }

 private:
  struct Counts {
    int hits = 0;
    int ignores = 0;
  };

  void Absorb(const std::vector<mi::Value>& rows);
  void CountHit(int number, const mi::Value& row);

  std::map<int, BreakpointState> states_;
  std::vector<BreakpointState> deleted_;
  std::map<int, Counts> counts_;
  std::vector<int> hit_;
  int newest_ = 0;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINT_STORE_H_
