#ifndef JDBG_CLIENT_DEBUG_BACKEND_LIVE_BACKEND_H_
#define JDBG_CLIENT_DEBUG_BACKEND_LIVE_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/debug/backend/backend.h"
#include "client/debug/backend/session_plan.h"

namespace jdbg::debug {

// Waits for the board, and starts cuda-gdb or gdb: there, or here with a server there. `plan` must
// outlive it.
absl::StatusOr<std::unique_ptr<Backend>> StartLiveBackend(const SessionPlan& plan,
                                                          Backend::Listener listener);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_LIVE_BACKEND_H_
