#ifndef JDBG_CLIENT_DEBUG_INSPECT_QUERIES_H_
#define JDBG_CLIENT_DEBUG_INSPECT_QUERIES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"

// Small questions to the debugger, about the frame that has its focus.

namespace jdbg::debug {

absl::StatusOr<std::vector<Frame>> Backtrace(mi::Channel& channel, int max_frames);
absl::StatusOr<std::string> EvaluateToText(mi::Channel& channel, const std::string& expression);
// Where a function, FILE:LINE or *ADDRESS is.
absl::StatusOr<SourceLocation> Locate(mi::Channel& channel, const std::string& location);
// With separable compilation, a kernel's __shared__ variable has only the name `KERNEL::NAME`.
// After `failure`, this returns the expression with that name. Empty if that is not the cause.
std::string NameSharedVariable(mi::Channel& channel, const std::string& expression,
                               const absl::Status& failure);
absl::StatusOr<bool> HasRunningThread(mi::Channel& channel);
// Whether the program is stopped inside a function that the debugger has called.
bool IsInsideCall(mi::Channel& channel);
// Pops the innermost such call, so that the program is where it was before that.
absl::Status AbandonCall(mi::Channel& channel);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_QUERIES_H_
