#ifndef JDBG_CLIENT_LIB_SASS_INSTRUCTION_H_
#define JDBG_CLIENT_LIB_SASS_INSTRUCTION_H_

// One GPU instruction, read from its disassembly.

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jdbg::sass {

struct Register {
  // kCarry is the flag that GPUs before Volta have in place of a predicate.
  enum class Bank { kPlain, kUniform, kPredicate, kUniformPredicate, kCarry };
  static constexpr uint32_t kBankSize = 256;

  bool is_predicate() const { return bank >= Bank::kPredicate; }
  bool is_uniform() const { return bank == Bank::kUniform || bank == Bank::kUniformPredicate; }
  Register Next() const { return {bank, (number + 1) % kBankSize}; }
  size_t index() const { return static_cast<size_t>(bank) * kBankSize + number; }
  // "R2", "UR4" or "P0".
  std::string Name() const;
  bool operator==(const Register&) const = default;

  Bank bank = Bank::kPlain;
  uint32_t number = 0;
};

// By Register::index.
using RegisterSet = std::bitset<size_t{5} * Register::kBankSize>;

struct Operand {
  // RZ and PT are numbers. A constant is in bank zero, with the launch's sizes and arguments.
  enum class Kind { kOther, kRegister, kNumber, kConstant };

  Kind kind = Kind::kOther;
  Register source;
  // The number, or the constant's offset.
  uint32_t value = 0;
  bool is_predicate = false;
  // "-"
  bool is_negated = false;
  // "~" or "!"
  bool is_inverted = false;
  // ".H1"
  bool is_upper_half = false;
  std::string text;
};

enum class Space { kGlobal, kShared, kLocal, kGeneric };

// An instruction's use of memory. Its address is the sum of the terms and the offset.
struct MemoryUse {
  struct Term {
    Register low;
    // The next register has its upper half.
    bool is_wide = false;
    uint64_t scale = 1;
  };

  // "read", "write" or "atomic".
  std::string operation;
  Space space = Space::kGeneric;
  uint32_t bytes = 4;
  std::vector<Term> terms;
  int64_t offset = 0;
  // Later lanes give no address, whatever their registers hold.
  uint32_t lanes = 32;
};

struct Instruction {
  // As nvdisasm prints it. What is not understood may write anything.
  static Instruction Parse(const std::string& text);

  bool Has(const std::string& modifier) const;
  // For a fault in this kind of memory: a copy has an address on each side.
  const MemoryUse* UseOf(Space space) const;

  // "STG" of "STG.E.64".
  std::string name;
  std::vector<std::string> modifiers;
  // The predicate that it runs under.
  std::optional<Operand> guard;
  // The first operand that is no predicate, if it is written.
  std::optional<Operand> result;
  std::vector<Operand> result_predicates;
  std::vector<Operand> sources;
  RegisterSet writes;
  // Empty if it uses none, or in a way that is not understood.
  std::vector<MemoryUse> memory;
};

}  // namespace jdbg::sass

#endif  // JDBG_CLIENT_LIB_SASS_INSTRUCTION_H_
