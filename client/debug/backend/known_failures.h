#ifndef JDBG_CLIENT_DEBUG_BACKEND_KNOWN_FAILURES_H_
#define JDBG_CLIENT_DEBUG_BACKEND_KNOWN_FAILURES_H_

#include <string>

#include "base/status.h"

namespace jdbg::debug {

// cuda-gdb or the driver may report that the GPU cannot be debugged, and then run the program
// anyway. If `output` has such a report, this returns its cause and fix.
absl::Status FindKnownFailure(absl::string_view output);

// What a user needs to know beside one line of the debugger's. Usually empty.
std::string AdviceOn(absl::string_view output);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_KNOWN_FAILURES_H_
