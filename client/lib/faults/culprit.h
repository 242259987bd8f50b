#ifndef JDBG_CLIENT_LIB_FAULTS_CULPRIT_H_
#define JDBG_CLIENT_LIB_FAULTS_CULPRIT_H_

// Which thread of a warp made a bad access. The GPU does not say, but each lane's address does.

#include "client/lib/faults/gpu_state.h"

namespace jdbg::faults {

struct Culprit {
  enum class Certainty { kUnknown, kLikely, kExact };

  // If it is unknown, the warp's first.
  Lane lane;
  Certainty certainty = Certainty::kUnknown;
  std::string evidence;
  std::optional<v1::MemoryAccess> access;
};

// `warp` has an error PC and an active lane. A wrong thread is worse than none, so any step that
// cannot be shown makes the result no more than likely.
Culprit FindCulprit(GpuState& gpu, const Warp& warp, v1::Fault::Kind kind);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_CULPRIT_H_
