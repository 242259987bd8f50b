#ifndef JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINT_ADVISOR_H_
#define JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINT_ADVISOR_H_

#include <set>
#include <string>

#include "client/debug/backend/known_builds.h"
#include "client/debug/control/breakpoint_store.h"
#include "client/debug/control/output.h"
#include "client/debug/inspect/sources.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/record.h"

namespace jdbg::debug {

// Says why a breakpoint will not stop, or did not.
class BreakpointAdvisor {
 public:
  BreakpointAdvisor(const BreakpointStore& store, mi::Channel& channel, KnownBuilds& builds,
                    Sources& sources, Output& output, bool can_stop_in_kernels)
      : store_(store),
        channel_(channel),
        builds_(builds),
        sources_(sources),
        output_(output),
        can_stop_in_kernels_(can_stop_in_kernels) {}

  void OnRecord(const mi::Record& record);
  void NoteProgramWithoutSymbols() { lacks_symbols_ = true; }

  // Warns of those that have been set since the last call, if they may not do what was meant.
  void ReviewNew();
  // Warns of a stop that is not where it was asked for. At an exit, says why each that never
  // stopped did not.
  void ReviewStop(const Stop& stop);

 private:
  // Each is empty when it does not apply.
  std::string OtherPath(const BreakpointState& state) const;
  std::string OtherName(const BreakpointState& state) const;
  std::string NoGpuLines(const BreakpointState& state) const;
  std::string Staleness(const BreakpointState& state) const;

  std::string WhyNeverStopped(const BreakpointState& state) const;
  void WarnOnce(const BreakpointState& state, const std::string& cause);

  const BreakpointStore& store_;
  mi::Channel& channel_;
  KnownBuilds& builds_;
  Sources& sources_;
  Output& output_;
  const bool can_stop_in_kernels_;
  bool lacks_symbols_ = false;
  bool has_launch_failed_ = false;
  int reviewed_ = 0;
  std::set<std::string> warnings_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_BREAKPOINT_ADVISOR_H_
