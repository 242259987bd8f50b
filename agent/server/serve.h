#ifndef JDBG_AGENT_SERVER_SERVE_H_
#define JDBG_AGENT_SERVER_SERVE_H_

#include "agent/platform/system.h"
#include "agent/server/home.h"

namespace jdbg::agent {

// The body of `jdbg-agent serve`. Returns after SIGTERM or SIGINT, once every session has ended.
absl::Status Serve(const Home& home, const System& system, bool exit_when_idle);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_SERVE_H_
