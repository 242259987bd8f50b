#ifndef JDBG_CLIENT_LIB_FAULTS_CULPRIT_H_
#define JDBG_CLIENT_LIB_FAULTS_CULPRIT_H_

// Which thread of a warp made a bad access. The GPU does not say, but the instruction names the
// registers that hold its address, and each lane still has them, unless later code has reused them.

#include "client/lib/faults/gpu_state.h"

namespace jdbg::faults {

struct Culprit {
  // Unless exact, the likeliest, or else the first.
  Lane lane;
  bool is_exact = false;
  std::string evidence;
  std::optional<v1::MemoryAccess> access;
};

// `warp` has an error PC and an active lane. A wrong thread is worse than none, so each step that
// cannot be shown ends the search.
Culprit FindCulprit(GpuState& gpu, const Warp& warp, v1::Fault::Kind kind);

std::vector<Lane> ActiveLanes(const Warp& warp);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_CULPRIT_H_
