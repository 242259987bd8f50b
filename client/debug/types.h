#ifndef JDBG_CLIENT_DEBUG_TYPES_H_
#define JDBG_CLIENT_DEBUG_TYPES_H_

// What the debug core tells its front ends. Nothing here is in terms of MI.

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "absl/status/status.h"

namespace jdbg::debug {

struct SourceLocation {
  // As the debug information names it; see SourceMap.
  std::string file;
  int line = 0;
};

struct Frame {
  std::string function;
  std::string address;
  std::optional<SourceLocation> source;
};

struct Variable {
  std::string name;
  std::string type;
  std::string value;
  // Names it in its frame. Empty when nothing does.
  std::string expression;
  bool has_children = false;
  // Of an array.
  int elements = 0;
};

struct Dim3 {
  bool operator==(const Dim3&) const = default;

  int x = 0;
  int y = 0;
  int z = 0;
};

struct GpuThread {
  bool operator==(const GpuThread&) const = default;

  Dim3 block;
  Dim3 thread;
};

enum class Motion {
  kRun,
  kContinue,
  kStepOver,
  kStepInto,
  kStepOut,
  kStepInstruction,
  kStepOverInstruction
};

// Events, in the order in which they happened on the board.

struct DebuggerText {
  std::string text;
  bool is_warning = false;
};

// The debugger would have shown this line, had the board had the source.
struct SourceLine {
  SourceLocation location;
  // Set when the stop is in the middle of the line.
  std::string address;
};

struct ProgramText {
  std::string text;
  bool is_errors = false;
};

struct Resumed {};

// One has been bound, moved or hit.
struct BreakpointsChanged {};

// A GPU exception. The warp runs on past it, so its frame is usually elsewhere.
struct GpuFault {
  std::string name;
  std::string address;
  std::string function;
  // The file may be a bare name.
  std::optional<SourceLocation> source;
};

struct Stop {
  enum class Reason { kBreakpoint, kStep, kSignal, kExited, kOther };

  Reason reason = Reason::kOther;
  // Unset once the program has exited.
  std::optional<Frame> frame;
  // Set when the stop is in a kernel.
  std::optional<GpuThread> gpu_thread;
  // Set when the debugger knows which instruction faulted.
  std::optional<GpuFault> fault;
  int breakpoint = 0;
  // The frame is the CPU's side of a kernel, which only launches it.
  bool is_in_launch_stub = false;
  // "SIGSEGV", "CUDA_EXCEPTION_14". With kExited, the signal that killed the program.
  std::string signal;
  int exit_code = 0;
};

// The last event. OK if the debugger quit, or was told to.
struct Ended {
  absl::Status status;
};

using Event =
    std::variant<DebuggerText, SourceLine, ProgramText, Resumed, BreakpointsChanged, Stop, Ended>;
using Listener = std::function<void(const Event&)>;

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_TYPES_H_
