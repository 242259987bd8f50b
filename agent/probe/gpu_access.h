#ifndef JDBG_AGENT_PROBE_GPU_ACCESS_H_
#define JDBG_AGENT_PROBE_GPU_ACCESS_H_

// The two set-ups in which a program runs through every kernel breakpoint, or finds no GPU.

#include <vector>

#include "agent/platform/system.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg::agent {

// Opens the GPU's device nodes as this user. Each group that the user lacks gets a finding.
std::vector<v1::Finding> CheckDeviceNodes(const System& system);

struct BackEnd {
  v1::Finding finding;
  // Set when the loader would not find it there.
  Path folder;
};

// Looks for libcudadebugger, which newer drivers load to serve a debugger.
BackEnd CheckBackEnd(const System& system, const Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_GPU_ACCESS_H_
