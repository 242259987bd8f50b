#ifndef JDBG_AGENT_SESSIONS_LAUNCHER_TRACER_H_
#define JDBG_AGENT_SESSIONS_LAUNCHER_TRACER_H_

// A debugger that is to have a launcher's child starts as `jdbg-agent follow`, and becomes the
// debugger once the child is there. It is then the child's ancestor, which Yama asks of it.

#include "base/files.h"

namespace jdbg::agent {

// `request_file` holds the session's StartSession. Returns only if that fails.
absl::Status FollowAndDebug(const Path& request_file);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_LAUNCHER_TRACER_H_
