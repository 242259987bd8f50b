#ifndef JDBG_CLIENT_LIB_FAULTS_SASS_H_
#define JDBG_CLIENT_LIB_FAULTS_SASS_H_

// The little that a fault's analysis needs to know of a GPU instruction, from its disassembly.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jdbg::faults {

enum class Space { kGlobal, kShared, kLocal, kGeneric };

// An instruction's use of memory. Its address is the sum of the terms and the offset.
struct MemoryUse {
  struct Term {
    // "R2" or "UR4", and for a 64-bit term the register with its upper half.
    std::string low;
    std::string high;
    uint64_t scale = 1;
  };

  // "read", "write" or "atomic".
  std::string operation;
  Space space = Space::kGeneric;
  uint32_t bytes = 4;
  std::vector<Term> terms;
  int64_t offset = 0;
};

class Instruction {
 public:
  explicit Instruction(const std::string& text);

  // "STG" of "STG.E.64".
  const std::string& name() const { return name_; }
  // The predicate that it runs under, such as "P0"; or empty.
  const std::string& guard() const { return guard_; }
  bool is_guard_negated() const { return is_guard_negated_; }
  const std::vector<std::string>& operands() const { return operands_; }
  bool Has(const std::string& modifier) const;

  // Unset if it uses none, or in a way that is not understood.
  std::optional<MemoryUse> memory_use() const;
  // Whether a later instruction can wait for its result.
  bool has_result() const;
  // For a register or a predicate. In doubt, it may.
  bool MayWrite(const std::string& register_name) const;

 private:
  // Empty when it has none.
  std::string Destination() const;
  uint32_t DestinationWords() const;

  std::string guard_;
  bool is_guard_negated_ = false;
  std::string name_;
  std::vector<std::string> modifiers_;
  std::vector<std::string> operands_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_SASS_H_
