#include "client/lib/sass/flow_graph.h"

#include <algorithm>
#include <deque>
#include <set>

namespace jdbg::sass {
namespace {

constexpr size_t kUnreached = SIZE_MAX;

// For all that is one step or more from `from`, the place before it on the shortest way. It may
// reach a place that `is_barrier`, but goes no further there.
template <typename Predicate>
std::vector<size_t> Reach(const std::vector<std::vector<size_t>>& edges, size_t from,
                          const Predicate& is_barrier) {
  std::vector<size_t> before(edges.size(), kUnreached);
  for (std::deque<size_t> open = {from}; !open.empty(); open.pop_front()) {
    for (const size_t next : edges[open.front()]) {
      if (before[next] != kUnreached) continue;
      before[next] = open.front();
      if (!is_barrier(next)) open.push_back(next);
    }
  }
  return before;
}

bool MayNotJump(const Instruction& jump) {
  const size_t plain_operands = jump.name == "BRA" || jump.name == "RET" ? 1 : 0;
  return jump.guard || jump.Has("DIV") || jump.Has("CONV") || jump.sources.size() > plain_operands;
}

}  // namespace

FlowGraph::FlowGraph(const std::map<uint64_t, std::string>& listing)
    : next_(listing.size() + 2), previous_(listing.size() + 2), leaves_(listing.size()) {
  for (const auto& [offset, text] : listing) {
    offsets_.push_back(offset);
    code_.push_back(Instruction::Parse(text));
  }
  // Before Volta, one instruction pushes a target and another jumps to it.
  const std::map<std::string, std::string> jumpers = {
      {"SSY", "SYNC"}, {"PBK", "BRK"}, {"PCNT", "CONT"}};
  std::map<std::string, std::set<size_t>> targets = {
      {"BRX", {anywhere()}}, {"BRXU", {anywhere()}}, {"JMX", {anywhere()}}, {"JMP", {anywhere()}}};
  for (const Instruction& one : code_) {
    if (jumpers.contains(one.name)) targets[jumpers.at(one.name)].insert(TargetOf(one));
  }
  for (size_t i = 0; i < code_.size(); ++i) {
    const Instruction& one = code_[i];
    std::set<size_t> next = one.name == "BRA" ? std::set{TargetOf(one)} : targets[one.name];
    leaves_[i] = one.name == "EXIT" || one.name == "RET" || one.name == "KILL";
    if (i + 1 < code_.size() && ((next.empty() && !leaves_[i]) || MayNotJump(one)))
      next.insert(i + 1);
    next_[i].assign(next.begin(), next.end());
    next_[anywhere()].push_back(i);
  }
  if (!code_.empty()) next_[entry()] = {0};
  for (size_t from = 0; from < next_.size(); ++from) {
    for (const size_t to : next_[from]) previous_[to].push_back(from);
  }
}

std::optional<size_t> FlowGraph::PositionOf(uint64_t offset) const {
  const auto found = std::ranges::lower_bound(offsets_, offset);
  if (found == offsets_.end()) return std::nullopt;
  return found - offsets_.begin();
}

size_t FlowGraph::TargetOf(const Instruction& jump) const {
  const bool is_known = !jump.sources.empty() && jump.sources.back().kind == Operand::Kind::kNumber;
  return is_known ? PositionOf(jump.sources.back().value).value_or(anywhere()) : anywhere();
}

Way FlowGraph::FindWay(size_t start, size_t stop) const {
  const auto is_start = [&](size_t place) { return place == start; };
  const std::vector<size_t> after_start = Reach(next_, start, is_start);
  Way way{.exists = after_start[stop] != kUnreached,
          .can_repeat = after_start[start] != kUnreached};
  // In a loop, a warp that stands at the start may be a round further.
  if (stop == start && !way.can_repeat) return {.exists = true, .is_only_way = true};
  if (!way.exists) return way;
  const std::vector<size_t> before_stop = Reach(previous_, stop, is_start);
  way.is_only_way = start == entry() || before_stop[entry()] == kUnreached;
  for (size_t i = 0; i < code_.size(); ++i) {
    if (i == start || after_start[i] == kUnreached || before_stop[i] == kUnreached) continue;
    way.between.push_back(i);
    way.is_straight &= !leaves_[i] && next_[i].size() == 1 && next_[i][0] != anywhere();
  }
  for (size_t place = after_start[stop]; place != start; place = after_start[place]) {
    if (place < code_.size()) way.shortest.push_back(place);
  }
  return way;
}

const Way& FlowGraph::WayBetween(std::optional<size_t> start, size_t stop) {
  const auto [way, is_new] = ways_.try_emplace({start.value_or(entry()), stop});
  if (is_new) way->second = FindWay(start.value_or(entry()), stop);
  return way->second;
}

std::optional<size_t> FlowGraph::FindWriter(Register written, size_t position) {
  const auto [writer, is_new] = writers_.try_emplace({written.index(), position});
  if (!is_new) return writer->second;
  const auto writes = [&](size_t place) {
    return place == entry() || (place < code_.size() && code_[place].writes[written.index()]);
  };
  const std::vector<size_t> reached = Reach(previous_, position, writes);
  std::vector<size_t> found;
  for (size_t place = 0; place <= entry(); ++place) {
    if (reached[place] != kUnreached && writes(place)) found.push_back(place);
  }
  if (found.size() == 1 && found.front() != entry()) writer->second = found.front();
  return writer->second;
}

}  // namespace jdbg::sass
