#ifndef JDBG_CLIENT_DEBUG_SESSION_READER_H_
#define JDBG_CLIENT_DEBUG_SESSION_READER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/debug/control/core.h"
#include "client/debug/control/stop_reporter.h"
#include "client/debug/inspect/array_reader.h"
#include "client/debug/inspect/encoder.h"
#include "client/debug/inspect/inspector.h"
#include "client/debug/inspect/types.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

using Empty = google::protobuf::Empty;

inline constexpr uint32_t kMaxMemoryBytes = 1 << 20;
inline uint64_t RestOfPage(uint64_t address) { return 4096 - address % 4096; }

// The frame that a request names, or else the user's focus.
template <typename Request>
FrameRef FrameOf(const Request& request, const FrameRef& focus) {
  if (!request.has_frame()) return focus;
  return {Decode(request.frame().thread(), focus.thread),
          static_cast<int>(request.frame().level())};
}

// The operations of a Session that look at a stopped program, on the session's thread.
class Reader {
 public:
  Reader(Core& core, const StopReporter& stops, Path folder)
      : core_(core), stops_(stops), folder_(std::move(folder)) {}

  absl::StatusOr<v1::ThreadList> ListThreads(const Empty& request);
  absl::StatusOr<v1::Stack> GetStack(const v1::StackRequest& request);
  absl::StatusOr<v1::VariableList> ListVariables(const v1::VariablesRequest& request);
  absl::StatusOr<v1::Variable> Evaluate(const v1::EvaluateRequest& request);
  absl::StatusOr<v1::Memory> ReadMemory(const v1::MemoryRequest& request);
  absl::StatusOr<v1::Disassembly> Disassemble(const v1::DisassembleRequest& request);
  absl::StatusOr<v1::GpuThreadGroups> GroupGpuThreads(const Empty& request);
  absl::StatusOr<v1::Comparison> CompareGpuThreads(const v1::CompareRequest& request);
  absl::StatusOr<v1::ArraySummary> ReadArray(const v1::ArrayRequest& request);

 private:
  absl::StatusOr<v1::Stack> ReadStack(const v1::StackRequest& request);
  absl::StatusOr<std::vector<Variable>> ReadScope(const FrameRef& frame,
                                                  v1::VariablesRequest::Scope scope);
  absl::StatusOr<ReadArrayResult> ReadNumbers(const ArrayRequest& request);

  Core& core_;
  Inspector& inspector_ = core_.inspector();
  const StopReporter& stops_;
  const Path folder_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_SESSION_READER_H_
