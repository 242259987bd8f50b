#ifndef JDBG_AGENT_PROBE_GPUS_H_
#define JDBG_AGENT_PROBE_GPUS_H_

#include <string>
#include <vector>

#include "agent/platform/system.h"
#include "jdbg/v1/agent.pb.h"

namespace jdbg::agent {

// A Jetson's GPU, known from the device tree; else what nvidia-smi lists.
std::vector<v1::Gpu> FindGpus(const System& system, const Environment& environment);

// For each GPU, the values of `fields`. Only the last of them may hold a comma.
std::vector<std::vector<std::string>> AskNvidiaSmi(const std::vector<std::string>& fields,
                                                   const Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_GPUS_H_
