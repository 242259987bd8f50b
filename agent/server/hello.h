#ifndef JDBG_AGENT_SERVER_HELLO_H_
#define JDBG_AGENT_SERVER_HELLO_H_

#include <sys/types.h>

#include "jdbg/v1/agent.pb.h"

namespace jdbg::agent {

// For a `serve` of this binary.
v1::HelloResponse MakeHello(pid_t server);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_HELLO_H_
