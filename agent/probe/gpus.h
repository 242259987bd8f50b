#ifndef JDBG_AGENT_PROBE_GPUS_H_
#define JDBG_AGENT_PROBE_GPUS_H_

#include <vector>

#include "base/environment.h"
#include "jdbg/v1/agent.pb.h"

namespace jdbg::agent {

// A Jetson's GPU, known from the device tree under `root`; else what nvidia-smi lists.
std::vector<v1::Gpu> FindGpus(const Path& root, const Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_GPUS_H_
