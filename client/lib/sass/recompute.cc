#include "client/lib/sass/recompute.h"

#include <algorithm>

#include "client/lib/sass/arithmetic.h"

namespace jdbg::sass {
namespace {

constexpr int kMaxSteps = 600;

bool IsStep(const Instruction& instruction) {
  const auto is_result = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::kRegister && instruction.writes[operand.source.index()];
  };
  const bool adds = instruction.name.find("IADD") != std::string::npos ||
                    (instruction.name == "IMAD" && instruction.Has("X"));
  return adds && std::ranges::any_of(instruction.sources, is_result);
}

}  // namespace

uint32_t ArgumentsOffset(uint32_t sm) {
  if (sm >= 90) return sm >= 100 ? 0x380 : 0x210;
  return sm >= 70 ? 0x160 : 0x140;
}

RegisterSet ListWrites(const FlowGraph& code, const Way& way, Trust trust) {
  RegisterSet writes;
  for (const size_t position : trust == Trust::kAnyWay ? way.between : way.shortest) {
    if (trust != Trust::kNoSteps || !IsStep(code[position])) writes |= code[position].writes;
  }
  return writes;
}

std::optional<bool> Recomputer::HasRun() {
  steps_left_ = kMaxSteps;
  return HasRun(start_);
}

std::optional<uint32_t> Recomputer::Value(Register wanted) {
  steps_left_ = kMaxSteps;
  return Value(wanted, start_);
}

std::optional<uint64_t> Recomputer::Address(const MemoryUse& use) {
  uint64_t address = use.offset;
  bool is_wide = false;
  for (const MemoryUse::Term& term : use.terms) {
    is_wide |= term.is_wide;
    const std::optional<uint32_t> high = term.is_wide ? Value(term.low.Next()) : 0;
    const std::optional<uint32_t> low = Value(term.low);
    if (!high || !low) return std::nullopt;
    address += (uint64_t{*high} << 32 | *low) * term.scale;
  }
  return is_wide ? address : address & UINT32_MAX;
}

std::optional<bool> Recomputer::HasRun(const Moment& moment) {
  const std::optional<Operand>& guard = code_[moment.position].guard;
  if (!guard) return true;
  const std::optional<uint32_t> value = Value(*guard, moment);
  if (!value) return std::nullopt;
  return (*value != 0) != guard->is_inverted;
}

std::optional<uint32_t> Recomputer::Constant(uint32_t offset) const {
  if (offset % sizeof(uint32_t) != 0) return std::nullopt;
  const uint32_t arguments = ArgumentsOffset(facts_.sm);
  if (offset >= arguments) return facts_.read_argument(offset - arguments);
  const uint32_t block = facts_.sm >= 100 ? 0x360 : facts_.sm >= 70 ? 0 : 8;
  const uint32_t grid = block + (facts_.sm >= 100 ? 16 : 12);
  for (const auto& [start, size] :
       {std::pair{block, facts_.block_size}, {grid, facts_.grid_size}}) {
    const uint32_t axis = (offset - start) / sizeof(uint32_t);
    if (axis < size.size() && size[axis] != 0) return size[axis];
  }
  return std::nullopt;
}

std::optional<uint32_t> Recomputer::Value(const Operand& operand, const Moment& moment) {
  if (operand.kind == Operand::Kind::kRegister) return Value(operand.source, moment);
  if (operand.kind == Operand::Kind::kNumber) return operand.value;
  if (operand.kind == Operand::Kind::kConstant) return Constant(operand.value);
  for (size_t axis = 0; axis < facts_.thread.size(); ++axis) {
    const char letter = "XYZ"[axis];
    if (operand.text == std::string("SR_TID.") + letter) return facts_.thread[axis];
    if (operand.text == std::string("SR_CTAID.") + letter) return facts_.block[axis];
  }
  return std::nullopt;
}

std::optional<uint32_t> Recomputer::Value(Register wanted, const Moment& moment) {
  const std::optional<size_t> writer =
      wanted.is_predicate() ? code_.FindWriter(wanted, moment.position) : std::nullopt;
  // A sum's two carries are known only together, so both must come from here or neither.
  const auto is_written = [](const Operand& one) { return one.kind == Operand::Kind::kRegister; };
  const bool is_one_of_two =
      writer && code_[*writer].name.ends_with("IADD3") &&
      std::ranges::count_if(code_[*writer].result_predicates, is_written) == 2;
  if (!moment.written_since[wanted.index()] && !is_one_of_two &&
      wanted.bank != Register::Bank::kCarry) {
    if (const std::optional<uint32_t> value = facts_.read_register(wanted)) return value;
  }
  return Redo(wanted, moment);
}

std::optional<uint32_t> Recomputer::Redo(Register wanted, const Moment& moment) {
  const std::optional<size_t> writer = code_.FindWriter(wanted, moment.position);
  if (!writer || --steps_left_ < 0) return std::nullopt;
  has_recomputed_ = true;
  const Instruction& instruction = code_[*writer];
  const Moment before{*writer,
                      moment.written_since | instruction.writes |
                          ListWrites(code_, code_.WayBetween(writer, moment.position), trust_)};
  const std::optional<bool> has_run = HasRun(before);
  if (!has_run) return std::nullopt;
  if (!*has_run) return Value(wanted, before);
  return Compute(instruction, facts_.sm, wanted,
                 [&](const Operand& operand) { return Value(operand, before); });
}

}  // namespace jdbg::sass
