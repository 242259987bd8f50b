#ifndef JDBG_CLIENT_LIB_SASS_RECOMPUTE_H_
#define JDBG_CLIENT_LIB_SASS_RECOMPUTE_H_

#include <array>
#include <functional>
#include <optional>

#include "client/lib/sass/flow_graph.h"

namespace jdbg::sass {

using Index = std::array<uint32_t, 3>;

// What is known of one stopped thread.
struct ThreadFacts {
  uint32_t sm = 0;
  Index thread{};
  Index block{};
  // Zeros if unknown.
  Index block_size{};
  Index grid_size{};
  std::function<std::optional<uint32_t>(Register)> read_register;
  // By the offset from the first one.
  std::function<std::optional<uint32_t>(uint32_t)> read_argument;
};

// Where a kernel's arguments begin in constant bank zero.
uint32_t ArgumentsOffset(uint32_t sm);

// What is taken to have changed a register. All but the first are guesses.
enum class Trust {
  kAnyWay,
  kShortestWay,
  // Nor does a loop's step count, as it leaves a pointer near where it was.
  kNoSteps,
};

RegisterSet ListWrites(const FlowGraph& code, const Way& way, Trust trust);

// A thread's values as they were when it last began one instruction. A register that has been
// overwritten since is worked out again from the instructions before.
class Recomputer {
 public:
  // `since` has what was written after that instruction.
  Recomputer(FlowGraph& code, size_t position, const RegisterSet& since, Trust trust,
             const ThreadFacts& facts)
      : code_(code),
        start_{position, since | code[position].writes},
        trust_(trust),
        facts_(facts) {}

  // Whether it ran the instruction, by that one's guard.
  std::optional<bool> HasRun();
  std::optional<uint64_t> Address(const MemoryUse& use);
  std::optional<uint32_t> Value(Register wanted);

  // Whether any value so far had to be worked out.
  bool has_recomputed() const { return has_recomputed_; }

 private:
  // Just before an instruction.
  struct Moment {
    size_t position;
    RegisterSet written_since;
  };

  std::optional<bool> HasRun(const Moment& moment);
  std::optional<uint32_t> Value(const Operand& operand, const Moment& moment);
  std::optional<uint32_t> Value(Register wanted, const Moment& moment);
  std::optional<uint32_t> Redo(Register wanted, const Moment& moment);
  std::optional<uint32_t> Constant(uint32_t offset) const;

  FlowGraph& code_;
  const Moment start_;
  const Trust trust_;
  const ThreadFacts& facts_;
  // A loop's variables depend on themselves.
  int steps_left_ = 0;
  bool has_recomputed_ = false;
};

}  // namespace jdbg::sass

#endif  // JDBG_CLIENT_LIB_SASS_RECOMPUTE_H_
