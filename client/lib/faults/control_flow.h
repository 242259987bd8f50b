#ifndef JDBG_CLIENT_LIB_FAULTS_CONTROL_FLOW_H_
#define JDBG_CLIENT_LIB_FAULTS_CONTROL_FLOW_H_

#include <optional>
#include <vector>

#include "client/lib/faults/sass.h"
#include "client/lib/symbols/disassembler.h"

namespace jdbg::faults {

// A warp runs on past its fault. This is what it can have run on the way to where it stands.
struct ControlFlowPath {
  // On any way from the start to the stop that does not pass the start again. Neither end is one.
  std::vector<Instruction> instructions;
  // A thread at the stop must have passed the start.
  bool is_only_way = false;
  // No thread that passed the start can have turned off.
  bool is_straight = true;
  // The start is in a loop.
  bool can_repeat = false;
};

// Within one function. With no `start`, the path is from its entry.
ControlFlowPath FindControlFlowPath(const Listing& listing, std::optional<uint64_t> start,
                                    uint64_t stop);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_CONTROL_FLOW_H_
