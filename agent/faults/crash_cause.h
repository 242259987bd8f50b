#ifndef JDBG_AGENT_FAULTS_CRASH_CAUSE_H_
#define JDBG_AGENT_FAULTS_CRASH_CAUSE_H_

#include <csignal>
#include <vector>

#include "agent/faults/memory_map.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

// The signal in plain words, with its likely cause where it fits a pattern. It adds no frames.
v1::CpuCrash DescribeCrash(const siginfo_t& signal, const std::vector<Mapping>& memory,
                           bool is_tegra);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_CRASH_CAUSE_H_
