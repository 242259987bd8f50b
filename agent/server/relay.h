#ifndef JDBG_AGENT_SERVER_RELAY_H_
#define JDBG_AGENT_SERVER_RELAY_H_

#include "agent/platform/system.h"
#include "agent/server/home.h"

namespace jdbg::agent {

// The body of `jdbg-agent stdio`: starts `serve` if needed, greets the client, then joins standard
// input and output to the server's socket until either side closes.
absl::Status RelayStdio(const Home& home, const System& system);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_RELAY_H_
