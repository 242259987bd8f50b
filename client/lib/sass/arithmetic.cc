#include "client/lib/sass/arithmetic.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/numbers.h"

namespace jdbg::sass {
namespace {

constexpr uint32_t kVolta = 70;
constexpr uint32_t kHalfMask = 0xffff;

// Each operation gives its result, with any carry or second word above the first 32 bits. One that
// cannot be done clears `is_known_`, and may then give anything.
class Calculator {
 public:
  Calculator(const Instruction& instruction, uint32_t sm, const ReadOperand& read)
      : instruction_(instruction), is_old_(sm < kVolta), read_(read) {
    for (const Operand& operand : instruction.sources)
      (operand.is_predicate ? predicates_ : data_).push_back(operand);
  }

  std::optional<uint32_t> Run(Register wanted) {
    using Entry = std::pair<uint64_t (Calculator::*)(), std::set<std::string>>;
    static const auto& operations = *new std::map<std::string, Entry>{
        {"MOV", {&Calculator::Move, {}}},
        {"S2R", {&Calculator::Move, {}}},
        {"S2UR", {&Calculator::Move, {}}},
        {"CS2R", {&Calculator::MovePair, {}}},
        {"LDC", {&Calculator::Move, {"64"}}},
        {"LDCU", {&Calculator::Move, {"64"}}},
        {"HFMA2", {&Calculator::MoveHalves, {"MMA"}}},
        {"IADD", {&Calculator::Add, {"X"}}},
        {"IADD3", {&Calculator::Add, {"X", "RS"}}},
        {"VIADD", {&Calculator::Add, {}}},
        {"IMAD", {&Calculator::MultiplyAdd, {"MOV", "SHL", "IADD", "U32", "WIDE", "HI", "X"}}},
        {"XMAD", {&Calculator::MultiplyHalves, {"MRG", "PSL", "CBCC", "CLO", "CHI"}}},
        {"LEA", {&Calculator::ShiftAdd, {"HI", "X", "SX32"}}},
        {"ISCADD", {&Calculator::ShiftAdd, {}}},
        {"SHF", {&Calculator::FunnelShift, {"L", "R", "W", "HI", "U32", "S32", "U64", "S64"}}},
        {"SHL", {&Calculator::Shift, {}}},
        {"SHR", {&Calculator::Shift, {"U32"}}},
        {"LOP3", {&Calculator::Logic, {"LUT"}}},
        {"LOP", {&Calculator::Logic, {"AND", "OR", "XOR", "NZ"}}},
        {"SEL", {&Calculator::Select, {}}},
        {"IMNMX", {&Calculator::Clamp, {"U32"}}},
        {"VIMNMX", {&Calculator::Clamp, {"U32"}}},
        {"VIADDMNMX", {&Calculator::Clamp, {"U32"}}},
        {"ISETP",
         {&Calculator::Compare, {"LT", "LE", "EQ", "NE", "GE", "GT", "U32", "AND", "OR", "EX"}}}};
    // The forms for uniform registers and for long numbers do the same.
    name_ = instruction_.name.substr(instruction_.name.starts_with('U') ? 1 : 0);
    if (name_.ends_with("32I")) name_.resize(name_.size() - 3);
    const auto operation = operations.find(name_);
    if (operation == operations.end()) return std::nullopt;
    for (const std::string& modifier : instruction_.modifiers)
      Require(operation->second.second.contains(modifier));
    const uint64_t value = is_known_ ? (this->*operation->second.first)() : 0;
    const uint32_t part =
        wanted.is_predicate() ? PredicateOf(value, wanted) : WordOf(value, wanted);
    return is_known_ ? std::optional(part) : std::nullopt;
  }

 private:
  bool Has(const char* modifier) const { return instruction_.Has(modifier); }
  void Require(bool condition) { is_known_ &= condition; }

  uint32_t WordOf(uint64_t value, Register wanted) {
    Require(instruction_.result.has_value());
    return instruction_.result && instruction_.result->source == wanted ? value : value >> 32;
  }

  uint32_t PredicateOf(uint64_t value, Register wanted) {
    const std::vector<Operand>& results = instruction_.result_predicates;
    const bool is_second = results.size() == 2 && results[1].source == wanted;
    if (name_.starts_with("IADD")) return value >> 32 > (is_second ? 1 : 0) ? 1 : 0;
    Require(!is_second);
    if (name_ == "LEA" || name_ == "ISCADD") return value >> 32;
    Require(name_ == "ISETP" || name_ == "LOP3" || Has("NZ"));
    return value != 0 ? 1 : 0;
  }

  const Operand& Data(size_t i) {
    static const Operand& missing = *new Operand;
    Require(i < data_.size());
    return i < data_.size() ? data_[i] : missing;
  }

  uint32_t Read(const Operand& operand) {
    const std::optional<uint32_t> bits = is_known_ ? read_(operand) : std::nullopt;
    Require(bits.has_value());
    return bits.value_or(0);
  }

  // In 33 bits, since a negation adds its one to the carry.
  uint64_t Term(size_t i) {
    const Operand& operand = Data(i);
    const uint32_t bits = Read(operand) >> (operand.is_upper_half ? 16 : 0);
    if (!operand.is_negated && !operand.is_inverted) return bits;
    return uint64_t{~bits} + (operand.is_negated && !(is_old_ && Has("X")) ? 1 : 0);
  }
  uint32_t Word(size_t i) { return Term(i); }
  int64_t Number(size_t i) {
    return Has("U32") ? int64_t{Word(i)} : int64_t{static_cast<int32_t>(Word(i))};
  }

  uint64_t Pair(size_t i) {
    Operand upper = Data(i);
    Require(!upper.is_negated && !upper.is_inverted && upper.kind != Operand::Kind::kOther &&
            (upper.kind != Operand::Kind::kNumber || upper.value == 0));
    upper.source = upper.source.Next();
    if (upper.kind == Operand::Kind::kConstant) upper.value += sizeof(uint32_t);
    return uint64_t{Read(upper)} << 32 | Word(i);
  }

  bool Flag(size_t i) {
    Require(i < predicates_.size());
    return is_known_ && (Read(predicates_[i]) != 0) != predicates_[i].is_inverted;
  }

  uint64_t CarryIn() {
    if (!Has("X")) return 0;
    if (is_old_) return Read({Operand::Kind::kRegister, {Register::Bank::kCarry}});
    return uint64_t{Flag(0)} + uint64_t{predicates_.size() > 1 && Flag(1)};
  }

  uint64_t Move() {
    Require(data_.size() == 1);
    return Has("64") ? Pair(0) : Word(0);
  }
  uint64_t MovePair() { return Pair(0); }

  // The compiler loads small numbers as two 16-bit floats, whose lowest values count in steps.
  uint64_t MoveHalves() {
    constexpr double kSteps = 1 << 24;
    Require(Data(0).text == "-RZ" && Data(1).text == "RZ");
    uint64_t bits = 0;
    for (const size_t i : {2, 3}) {
      double half = 0;
      Require(absl::SimpleAtod(Data(i).text, &half) && !Data(i).is_negated && half * kSteps < 2048);
      if (is_known_) bits = bits << 16 | static_cast<uint64_t>(half * kSteps);
    }
    return bits;
  }

  uint64_t Add() {
    const uint64_t sum = (Term(0) + Term(1)) >> (Has("RS") ? 16 : 0);
    return sum + (name_ == "IADD3" ? Term(2) : 0) + CarryIn();
  }

  uint64_t MultiplyAdd() {
    Require(!is_old_);
    const uint64_t product = static_cast<uint64_t>(Number(0)) * static_cast<uint64_t>(Number(1));
    if (!Has("WIDE") && !Has("HI")) return product + Word(2) + CarryIn();
    Require(!Has("X") && !Data(0).is_negated && !Data(1).is_negated);
    return (product + Pair(2)) >> (Has("HI") ? 32 : 0);
  }

  uint64_t MultiplyHalves() {
    const uint32_t product = (Word(0) & kHalfMask) * (Word(1) & kHalfMask);
    const uint32_t lower_of_second = Read(Data(1)) << 16;
    uint32_t sum = Word(2) >> (Has("CHI") ? 16 : 0);
    if (Has("CLO")) sum &= kHalfMask;
    if (Has("CBCC")) sum += lower_of_second;
    sum += product << (Has("PSL") ? 16 : 0);
    return Has("MRG") ? (sum & kHalfMask) | lower_of_second : sum;
  }

  uint64_t ShiftAdd() {
    const bool has_upper = Has("HI") && !Has("SX32");
    Require(data_.size() == (has_upper ? 4 : 3) && !Data(0).is_negated);
    const uint64_t wide = has_upper ? uint64_t{Word(2)} << 32 | Word(0) : Number(0);
    const uint64_t shifted = wide << Word(has_upper ? 3 : 2) % 32;
    return (Has("HI") ? shifted >> 32 : shifted & UINT32_MAX) + Term(1) + CarryIn();
  }

  uint64_t FunnelShift() {
    const uint32_t width = Has("U64") || Has("S64") ? 64 : 32;
    const uint32_t count = Has("W") ? Word(1) % width : std::min(Word(1), width);
    Require(!is_old_ && count < 64);
    if (!is_known_) return 0;
    uint64_t wide = uint64_t{Word(2)} << 32 | Word(0);
    if (Has("L")) {
      wide <<= count;
    } else {
      wide = Has("S32") || Has("S64") ? static_cast<int64_t>(wide) >> count : wide >> count;
    }
    return Has("HI") ? wide >> 32 : wide;
  }

  uint64_t Shift() {
    const uint32_t count = std::min(Word(1), 32U);
    return name_ == "SHL" ? uint64_t{Word(0)} << count : Number(0) >> count;
  }

  uint64_t Logic() {
    const uint32_t a = Word(0);
    const uint32_t b = Word(1);
    if (name_ == "LOP") return Has("AND") ? a & b : Has("OR") ? a | b : a ^ b;
    const uint32_t c = Word(2);
    const uint32_t table = Word(3);
    Require(predicates_.empty() || !Flag(0));
    uint32_t result = 0;
    for (uint32_t bit = 0; bit < 32; ++bit) {
      const uint32_t row = (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | (c >> bit & 1);
      result |= (table >> row & 1) << bit;
    }
    return result;
  }

  uint64_t Select() { return Word(Flag(0) ? 0 : 1); }

  uint64_t Clamp() {
    const bool adds = name_ == "VIADDMNMX";
    const uint32_t sum = Word(0) + (adds ? Word(1) : 0);
    const int64_t a = Has("U32") ? int64_t{sum} : int64_t{static_cast<int32_t>(sum)};
    const int64_t b = Number(adds ? 2 : 1);
    return Flag(0) ? std::min(a, b) : std::max(a, b);
  }

  uint64_t Compare() {
    const int64_t a = Number(0);
    const int64_t b = Number(1);
    bool holds = Has("EQ") || Has("LE") || Has("GE");
    if (a != b) holds = Has("NE") || (a < b ? Has("LT") || Has("LE") : Has("GT") || Has("GE"));
    // These are upper halves, and the lower ones have been compared.
    if (a == b && Has("EX")) holds = Flag(1);
    return uint64_t{Has("OR") ? holds || Flag(0) : holds && Flag(0)};
  }

  const Instruction& instruction_;
  const bool is_old_;
  const ReadOperand& read_;
  std::string name_;
  std::vector<Operand> data_;
  std::vector<Operand> predicates_;
  bool is_known_ = true;
};

}  // namespace

std::optional<uint32_t> Compute(const Instruction& instruction, uint32_t sm, Register wanted,
                                const ReadOperand& read) {
  return Calculator(instruction, sm, read).Run(wanted);
}

}  // namespace jdbg::sass
