#ifndef JDBG_CLIENT_LIB_SASS_FLOW_GRAPH_H_
#define JDBG_CLIENT_LIB_SASS_FLOW_GRAPH_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/lib/sass/instruction.h"

namespace jdbg::sass {

// What can run between two instructions.
struct Way {
  // On any way from the start to the stop that does not pass the start again. Neither end is one.
  std::vector<size_t> between;
  // Those on the shortest way.
  std::vector<size_t> shortest;
  bool exists = false;
  // A thread at the stop must have passed the start.
  bool is_only_way = false;
  // No thread that passed the start can have turned off.
  bool is_straight = true;
  // The start is in a loop.
  bool can_repeat = false;
};

// One function's instructions, by their position, and what can follow each.
class FlowGraph {
 public:
  // The disassembly, by offset.
  explicit FlowGraph(const std::map<uint64_t, std::string>& listing);

  const Instruction& operator[](size_t position) const { return code_[position]; }
  // Of the instruction at this offset, or else of the next.
  std::optional<size_t> PositionOf(uint64_t offset) const;

  // With no `start`, it is from the function's entry.
  const Way& WayBetween(std::optional<size_t> start, size_t stop);
  // The last instruction that may write the register, if that is the same on every way here.
  std::optional<size_t> FindWriter(Register written, size_t position);

 private:
  using Edges = std::vector<std::vector<size_t>>;

  // Two places that are no instruction. The second leads to every instruction.
  size_t entry() const { return code_.size(); }
  size_t anywhere() const { return code_.size() + 1; }
  size_t TargetOf(const Instruction& jump) const;
  Way FindWay(size_t start, size_t stop) const;

  std::vector<uint64_t> offsets_;
  std::vector<Instruction> code_;
  Edges next_;
  Edges previous_;
  std::vector<bool> leaves_;
  std::map<std::pair<size_t, size_t>, Way> ways_;
  std::map<std::pair<size_t, size_t>, std::optional<size_t>> writers_;
};

}  // namespace jdbg::sass

#endif  // JDBG_CLIENT_LIB_SASS_FLOW_GRAPH_H_
