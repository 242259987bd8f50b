#ifndef JDBG_CLIENT_DEBUG_INSPECT_INSPECTOR_H_
#define JDBG_CLIENT_DEBUG_INSPECT_INSPECTOR_H_

#include <optional>
#include <string>
#include <vector>

#include "client/debug/inspect/device_pointers.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// A CPU thread, or else a GPU thread.
struct ThreadRef {
  bool operator==(const ThreadRef&) const = default;
  bool empty() const { return cpu == 0 && !gpu; }

  int cpu = 0;
  std::optional<GpuThread> gpu;
  // Unset, it is the kernel that has the focus.
  std::optional<int> kernel;
};

struct FrameRef {
  bool operator==(const FrameRef&) const = default;

  ThreadRef thread;
  int level = 0;
};

struct CpuThread {
  int id = 0;
  std::string name;
};

struct Instruction {
  std::string text;
  Frame place;
};

// Reads any frame of any thread of a stopped program, each in as few round trips as it can. That
// moves the debugger's own focus, so the user's focus is kept here. Any request that others send
// makes it forget what it has read ahead.
class Inspector {
 public:
  static constexpr int kMaxItems = 1000;

  Inspector(mi::Channel& channel, DevicePointers& pointers)
      : channel_(channel), pointers_(pointers) {}

  // Takes the debugger's focus for the user's. Call it after a stop, and after a command. In the
  // same round trip it reads ahead the threads, the stack and the locals. `expected` is the stop's
  // GPU thread, if it has one.
  absl::Status Refresh(const std::optional<GpuThread>& expected = std::nullopt);
  void Clear();
  // Before Refresh, and with no process, its thread is empty. That means the debugger's own focus.
  const FrameRef& focus() const { return focus_; }
  void SetFocus(const FrameRef& frame) { focus_ = frame; }
  const std::vector<CpuThread>& threads() const { return threads_; }
  // Asks the debugger where its focus is.
  FrameRef QueryFocus();

  // For what goes by the debugger's own focus.
  absl::Status Select(const FrameRef& frame);

  absl::StatusOr<std::vector<Frame>> Stack(const ThreadRef& thread, int start, int count);
  absl::StatusOr<std::vector<Variable>> Locals(const FrameRef& frame);
  absl::StatusOr<std::vector<Variable>> Registers(const FrameRef& frame);
  // One result for each expression.
  absl::StatusOr<std::vector<absl::StatusOr<Variable>>> Evaluate(
      const FrameRef& frame, const std::vector<std::string>& expressions);
  // The members of `expression`, what it points to, or `count` of its elements from `start`.
  absl::StatusOr<std::vector<Variable>> Children(const FrameRef& frame,
                                                 const std::string& expression, int start,
                                                 int count);
  absl::StatusOr<std::vector<Instruction>> Disassemble(const ThreadRef& thread, uint64_t address);

 private:
  using Replies = std::vector<mi::Channel::Reply>;

  void ForgetIfStale();
  Replies Send(const std::vector<std::string>& requests);
  // Sends the requests in one round trip, behind those that select the frame.
  absl::StatusOr<Replies> At(const FrameRef& frame, std::vector<std::string> requests);
  // `reached` has what the debugger gets for each.
  absl::StatusOr<std::vector<absl::StatusOr<Variable>>> EvaluateAs(
      const FrameRef& frame, const std::vector<std::string>& expressions,
      const std::vector<std::string>& reached);
  absl::Status ReadValues(const FrameRef& frame, bool may_be_on_gpu,
                          std::vector<Variable>& variables);
  absl::StatusOr<std::vector<std::string>> Reach(const FrameRef& frame,
                                                 const std::vector<std::string>& expressions);

  mi::Channel& channel_;
  DevicePointers& pointers_;
  FrameRef focus_;
  std::vector<CpuThread> threads_;
  // The rest holds for as long as the channel's next token is this.
  uint64_t valid_at_token_ = 0;
  // Where the debugger's focus is known to be.
  std::optional<FrameRef> selected_;
  // What was read ahead, and of which frame.
  std::optional<FrameRef> read_ahead_;
  std::vector<Frame> stack_;
  std::optional<std::vector<Variable>> locals_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_INSPECTOR_H_
