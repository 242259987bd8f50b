#ifndef JDBG_AGENT_PROBE_DESCRIBE_H_
#define JDBG_AGENT_PROBE_DESCRIBE_H_

#include "agent/platform/system.h"
#include "jdbg/v1/agent.pb.h"

namespace jdbg::agent {

// Runs the probes that the request asks for.
v1::DescribeResponse DescribeBoard(const System& system, const v1::DescribeRequest& request);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_DESCRIBE_H_
