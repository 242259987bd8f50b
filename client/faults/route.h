#ifndef JDBG_CLIENT_FAULTS_ROUTE_H_
#define JDBG_CLIENT_FAULTS_ROUTE_H_

#include <optional>
#include <vector>

#include "client/faults/sass.h"
#include "client/symbols/disassembler.h"

namespace jdbg::faults {

// A warp runs on past its fault. This is what it can have run on the way to where it stands.
struct Route {
  // On any way from the start to the stop that does not pass the start again. Neither end is one.
  std::vector<Instruction> instructions;
  // A thread at the stop must have passed the start.
  bool is_only_way = false;
  // No thread that passed the start can have turned off.
  bool is_straight = true;
  // The start is in a loop.
  bool can_repeat = false;
};

// Within one function. With no `start`, the route is from its entry.
Route FindRoute(const Listing& listing, std::optional<uint64_t> start, uint64_t stop);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_FAULTS_ROUTE_H_
