#ifndef JDBG_AGENT_CAPTURE_CRASH_LIST_H_
#define JDBG_AGENT_CAPTURE_CRASH_LIST_H_

#include "agent/platform/system.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg::agent {

// Of this user's sessions, and of the services that this user has armed.
v1::ListCrashesResponse ListCrashes(const System& system, const Path& agent_home,
                                    const v1::ListCrashesRequest& request);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_CRASH_LIST_H_
