#ifndef JDBG_CLIENT_DEBUG_BACKEND_REPLAY_BACKEND_H_
#define JDBG_CLIENT_DEBUG_BACKEND_REPLAY_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/debug/backend/backend.h"
#include "client/debug/backend/transcript.h"

namespace jdbg::debug {

absl::StatusOr<Transcript> ReadTranscript(const Path& log);

// Answers from the log of an earlier session, with no debugger and no board.
absl::StatusOr<std::unique_ptr<Backend>> StartReplayBackend(const Path& log,
                                                            Backend::Listener listener);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_REPLAY_BACKEND_H_
