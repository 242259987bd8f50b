#ifndef JDBG_CLIENT_DEBUG_BREAKPOINTS_H_
#define JDBG_CLIENT_DEBUG_BREAKPOINTS_H_

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "client/debug/break_command.h"
#include "client/debug/breakpoint_book.h"
#include "client/debug/known_builds.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// Finds the host's copy of a file that debug information names.
using SourceLookup = std::function<std::optional<Path>(const std::string&)>;

// Sets the breakpoints that cuda-gdb would lose, and says why one will not stop or did not.
// Only OnRecord is for the listener's thread.
class Breakpoints {
 public:
  struct Surroundings {
    mi::Channel& channel;
    KnownBuilds& builds;
    Listener listener;
    SourceLookup find_source;
    bool can_stop_in_kernels = false;
  };

  explicit Breakpoints(Surroundings surroundings) : around_(std::move(surroundings)) {}

  // Returns false for a record that the user is not to see.
  bool OnRecord(const mi::Record& record);
  void NoteProgramWithoutSymbols() { lacks_symbols_ = true; }

  const BreakpointBook& book() const { return book_; }

  absl::Status Set(const BreakCommand& command);
  // For a `condition` command that the debugger has refused.
  absl::Status ForceCondition(const std::string& line, const absl::Status& refusal);

  // Warns of those that have been set since the last call, if they may not do what was meant.
  void ReviewNew();
  // Warns of a stop that is not where it was asked for. At an exit, says why each that never
  // stopped did not.
  void ReviewStop(const Stop& stop);

 private:
  // Each is empty when it does not apply.
  std::string OtherPath(const BreakpointState& state) const;
  std::string NoGpuLines(const BreakpointState& state) const;
  std::string Staleness(const BreakpointState& state) const;
  std::string WhyNeverStopped(const BreakpointState& state) const;
  void WarnOnce(const BreakpointState& state, const std::string& cause);

  const Surroundings around_;
  BreakpointBook book_;
  std::atomic<bool> lacks_symbols_ = false;
  std::atomic<bool> has_launch_failed_ = false;
  std::atomic<int> reviewed_ = 0;
  std::mutex mutex_;
  std::set<std::string> warnings_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BREAKPOINTS_H_
