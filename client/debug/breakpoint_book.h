#ifndef JDBG_CLIENT_DEBUG_BREAKPOINT_BOOK_H_
#define JDBG_CLIENT_DEBUG_BREAKPOINT_BOOK_H_

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/debug/types.h"
#include "client/lib/mi/record.h"

namespace jdbg::debug {

// What has become of one breakpoint.
struct BreakpointState {
  // The line that its location names, if it names one.
  std::optional<SourceLocation> Asked() const;
  bool is_in_cuda_file() const;

  int number = 0;
  // As it was typed.
  std::string location;
  bool is_enabled = true;
  bool has_condition = false;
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
};

// Follows the debugger's news of its breakpoints. It does no I/O. Thread-safe.
class BreakpointBook {
 public:
  // Takes every record. Returns false for a warning that is no news to the user: that a condition
  // for a kernel is not valid in the CPU's code.
  bool Add(const mi::Record& record);

  std::vector<BreakpointState> All() const;
  std::optional<BreakpointState> Find(int number) const;
  // The highest number that there has been, of any kind of breakpoint.
  int newest() const;

 private:
  void Absorb(const std::vector<mi::Value>& rows);

  mutable std::mutex mutex_;
  std::map<int, BreakpointState> states_;
  int newest_ = 0;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BREAKPOINT_BOOK_H_
