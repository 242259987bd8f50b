#ifndef JDBG_AGENT_PROBE_GPU_ACCESS_H_
#define JDBG_AGENT_PROBE_GPU_ACCESS_H_

// Whether the driver lets this user debug the GPU, and dump it.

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

struct DumpSupport {
  bool has_driver = false;
  // The driver takes CUDA_COREDUMP_GENERATION_FLAGS.
  bool has_flags = true;
  // Why it cannot dump for this user, if so.
  std::string obstacle;
  // For the library path, if not empty.
  Path library_folder;
};

DumpSupport ProbeDumpSupport(const System& system, const Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_GPU_ACCESS_H_
