#ifndef JDBG_CLIENT_DEBUG_CONTROL_COMPILED_BREAKPOINTS_H_
#define JDBG_CLIENT_DEBUG_CONTROL_COMPILED_BREAKPOINTS_H_

#include <map>
#include <set>
#include <string>

#include "client/debug/control/breakpoint_store.h"
#include "client/debug/control/gpu_log_points.h"

namespace jdbg::debug {

class Core;

// Moves the conditions and log points of kernels into the GPU's code.
//
// In a variant, all that is left of a probed line is one instruction, which only the threads that
// meet the condition reach. The debugger's own breakpoint finds that, so it keeps its number, count
// and commands, and can be disabled or deleted at no cost. The line's real code is under a second
// name of the file, which is where any later breakpoint for it must go.
class CompiledBreakpoints {
 public:
  explicit CompiledBreakpoints(Core& core) : core_(core), logs_(core) {}

  // Before each start. It fails only if it is cancelled: what it cannot compile is left to the
  // debugger.
  absl::Status Prepare();

  // The program has been deployed again.
  void ForgetVariant() { probes_.clear(); }

  // See Breakpoints::Relocator.
  std::string Relocate(const std::string& location, bool is_selective);
  // After a command that may have changed a condition.
  absl::Status ReviewChanges();

  void BeforeReport(const Stop& stop);
  // At a probe, the line's own code is still to come. Set until the next stop.
  const std::optional<SourceLocation>& probe_of_stop() const { return probe_of_stop_; }

  // Where its source says that it may be in the GPU's code.
  std::optional<probes::Probe> FindProbe(const BreakpointState& state);

 private:
  std::optional<Path> FindFile(const std::string& name);
  std::optional<SourceLocation> FindStartOfKernel(const std::string& name);
  bool HasProbe(const SourceLocation& place) const;
  absl::StatusOr<probes::Variant> Build(const std::vector<probes::Probe>& probes);
  void Adopt(int number, const probes::Probe& probe,
             const absl::StatusOr<probes::Statement>& place);
  std::string Mark(int number, const std::string& condition);
  void SetCondition(int number, const std::string& condition);
  void LeaveAllToDebugger();
  void CheckLoaded(const Stop& stop);

  Core& core_;
  GpuLogPoints logs_;
  // Of the latest build, which a restart may use again.
  std::vector<probes::Probe> probes_;
  probes::Variant variant_;
  bool is_in_environment_ = false;
  bool is_known_loaded_ = false;
  // In the program that runs, by file name and line.
  std::set<std::pair<std::string, int>> lines_;
  // By number: what the debugger has been given.
  std::map<int, std::string> conditions_;
  std::optional<SourceLocation> probe_of_stop_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_COMPILED_BREAKPOINTS_H_
