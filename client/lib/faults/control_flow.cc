#include "client/lib/faults/control_flow.h"

#include <map>
#include <set>

#include "absl/strings/numbers.h"

namespace jdbg::faults {
namespace {

using Offsets = std::set<uint64_t>;
using Graph = std::map<uint64_t, Offsets>;

// Places that are no instruction.
constexpr uint64_t kEntry = UINT64_MAX;
constexpr uint64_t kOutside = UINT64_MAX - 1;
// Leads to every instruction.
constexpr uint64_t kAnywhere = UINT64_MAX - 2;

uint64_t TargetOf(const Instruction& instruction) {
  uint64_t target = kAnywhere;
  const bool is_known = !instruction.operands().empty() &&
                        absl::SimpleHexAtoi(instruction.operands().back(), &target);
  return is_known ? target : kAnywhere;
}

// What can run after each instruction.
Graph MakeGraph(const Listing& listing) {
  // Before Volta, one instruction pushes a target and another jumps to it.
  const std::map<std::string, std::string> pushers = {
      {"SYNC", "SSY"}, {"BRK", "PBK"}, {"CONT", "PCNT"}};
  std::map<std::string, Offsets> pushed;
  for (const auto& [offset, text] : listing) {
    const Instruction instruction(text);
    const std::string& name = instruction.name();
    if (name == "SSY" || name == "PBK" || name == "PCNT")
      pushed[name].insert(TargetOf(instruction));
  }
  Graph graph;
  uint64_t falls_through = kEntry;
  for (const auto& [offset, text] : listing) {
    graph[falls_through].insert(offset);
    graph[kAnywhere].insert(offset);
    const Instruction instruction(text);
    const std::string& name = instruction.name();
    Offsets& next = graph[offset];
    if (name == "BRA") next = {TargetOf(instruction)};
    if (name == "BRX" || name == "BRXU" || name == "JMX" || name == "JMP") next = {kAnywhere};
    if (name == "EXIT" || name == "RET" || name == "KILL") next = {kOutside};
    if (pushers.contains(name)) next = pushed[pushers.at(name)];
    const size_t plain_operands = name == "BRA" || name == "RET" ? 1 : 0;
    const bool may_not_jump = !instruction.guard().empty() || instruction.Has("DIV") ||
                              instruction.Has("CONV") ||
                              instruction.operands().size() > plain_operands;
    // Nothing falls through from kAnywhere that it does not reach anyway.
    falls_through = next.empty() || may_not_jump ? offset : kAnywhere;
  }
  return graph;
}

Graph Reversed(const Graph& graph) {
  Graph reversed;
  for (const auto& [from, targets] : graph) {
    for (const uint64_t to : targets) reversed[to].insert(from);
  }
  return reversed;
}

// All that is one step or more from `from`. It may reach `barrier`, but goes no further there.
Offsets Reach(Graph& graph, uint64_t from, uint64_t barrier) {
  Offsets reached;
  for (std::vector<uint64_t> open = {from}; !open.empty();) {
    const uint64_t place = open.back();
    open.pop_back();
    for (const uint64_t next : graph[place]) {
      if (reached.insert(next).second && next != barrier) open.push_back(next);
    }
  }
  return reached;
}

}  // namespace

ControlFlowPath FindControlFlowPath(const Listing& listing, std::optional<uint64_t> start,
                                    uint64_t stop) {
  const uint64_t first = start.value_or(kEntry);
  Graph graph = MakeGraph(listing);
  Graph reversed = Reversed(graph);
  const Offsets after_start = Reach(graph, first, first);
  ControlFlowPath path{.can_repeat = after_start.contains(first)};
  // In a loop, a warp that stands at the start may be a round further.
  if (stop == first) return {.is_only_way = !path.can_repeat};
  const Offsets before_stop = Reach(reversed, stop, first);
  path.is_only_way = after_start.contains(stop) && (!start || !before_stop.contains(kEntry));
  for (const auto& [offset, text] : listing) {
    if (offset == first || !after_start.contains(offset) || !before_stop.contains(offset)) continue;
    path.instructions.emplace_back(text);
    path.is_straight &= graph[offset].size() == 1 && !graph[offset].contains(kAnywhere);
  }
  return path;
}

}  // namespace jdbg::faults
