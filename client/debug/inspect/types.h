#ifndef JDBG_CLIENT_DEBUG_INSPECT_TYPES_H_
#define JDBG_CLIENT_DEBUG_INSPECT_TYPES_H_

// What a session knows of its program. Nothing here is in terms of MI.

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

using Printed = std::variant<DebuggerText, SourceLine>;

struct Stop {
  enum class Reason { kBreakpoint, kStep, kSignal, kApiError, kExited, kOther };

  Reason reason = Reason::kOther;
  // Unset once the program has exited.
  std::optional<Frame> frame;
  // Set when the stop is in a kernel.
  std::optional<GpuThread> gpu_thread;

  int breakpoint = 0;
  // The frame is the CPU's side of a kernel, which only launches it.
  bool is_in_launch_stub = false;
  // "SIGSEGV", "CUDA_EXCEPTION_14". With kExited, the signal that killed the program.
  std::string signal;
  int exit_code = 0;

  bool is_interrupt() const { return reason == Reason::kSignal && signal == "SIGINT"; }
};

// Hands a file of the debugger's machine to `consume`, part by part.
using FileReader = std::function<absl::Status(
    const std::string& path, const std::function<absl::Status(absl::string_view)>& consume)>;

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_TYPES_H_
