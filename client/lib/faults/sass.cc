#include "client/lib/faults/sass.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace jdbg::faults {
namespace {

constexpr uint32_t kAllRegisters = 256;

std::optional<MemoryUse> KindOfUse(const std::string& name) {
  static const auto& kinds = *new std::map<std::string, MemoryUse>{
      {"LD", {"read", Space::kGeneric}},     {"ST", {"write", Space::kGeneric}},
      {"LDG", {"read", Space::kGlobal}},     {"STG", {"write", Space::kGlobal}},
      {"LDS", {"read", Space::kShared}},     {"STS", {"write", Space::kShared}},
      {"LDL", {"read", Space::kLocal}},      {"STL", {"write", Space::kLocal}},
      {"ATOM", {"atomic", Space::kGeneric}}, {"ATOMG", {"atomic", Space::kGlobal}},
      {"RED", {"atomic", Space::kGeneric}},  {"REDG", {"atomic", Space::kGlobal}},
      {"ATOMS", {"atomic", Space::kShared}}};
  const auto kind = kinds.find(name);
  return kind == kinds.end() ? std::nullopt : std::optional(kind->second);
}

// "R2.64", "R0.X4", "UR4", "0x10" or "-0x8". Returns whether it is one of those.
bool AddTerm(const std::string& text, bool is_wide, MemoryUse& use) {
  static const LazyRE2 kNumber = {"-?0x[0-9a-f]{1,8}"};
  static const LazyRE2 kRegister = {R"((U?R)(\d{1,3})(?:\.(64|U32|X4|X8|X16))?)"};
  if (RE2::FullMatch(text, *kNumber)) use.offset += std::stoll(text, nullptr, 16);
  if (RE2::FullMatch(text, *kNumber) || text == "RZ" || text == "URZ") return true;
  std::string bank;
  int number = 0;
  std::string form;
  if (!RE2::FullMatch(text, *kRegister, &bank, &number, &form)) return false;
  MemoryUse::Term& term = use.terms.emplace_back();
  term.low = absl::StrCat(bank, number);
  if (form == "64" || (is_wide && form.empty())) term.high = absl::StrCat(bank, number + 1);
  if (absl::StartsWith(form, "X")) term.scale = std::stoul(form.substr(1));
  return true;
}

bool IsPredicate(const std::string& operand) {
  static const LazyRE2 kPredicate = {R"(U?P[T\d])"};
  return RE2::FullMatch(operand, *kPredicate);
}

}  // namespace

Instruction::Instruction(const std::string& text) {
  static const LazyRE2 kParts = {R"((?:@(!?)(\w+) +)?(\S+) *(.*))"};
  std::string negation;
  std::string opcode;
  std::string rest;
  RE2::FullMatch(text, *kParts, &negation, &guard_, &opcode, &rest);
  is_guard_negated_ = !negation.empty();
  modifiers_ = absl::StrSplit(opcode, '.');
  name_ = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
  for (const absl::string_view operand : absl::StrSplit(rest, ',', absl::SkipWhitespace())) {
    operands_.emplace_back(absl::StripAsciiWhitespace(operand));
  }
}

bool Instruction::Has(const std::string& modifier) const {
  return std::ranges::count(modifiers_, modifier) > 0;
}

std::optional<MemoryUse> Instruction::memory_use() const {
  static const LazyRE2 kAddress = {R"((?:desc\[\w+\])?\[([^\]]+)\])"};
  static const LazyRE2 kWidth = {R"([USF]?(8|16|64|128|256))"};
  std::optional<MemoryUse> use = KindOfUse(name_);
  std::string address;
  const auto is_address = [&](const std::string& operand) {
    return RE2::FullMatch(operand, *kAddress, &address);
  };
  if (!use || std::ranges::none_of(operands_, is_address)) return std::nullopt;
  for (const absl::string_view term : absl::StrSplit(address, '+')) {
    if (!AddTerm(std::string(term), Has("E"), *use)) return std::nullopt;
  }
  for (const std::string& modifier : modifiers_) {
    if (uint32_t bits = 0; RE2::FullMatch(modifier, *kWidth, &bits)) use->bytes = bits / 8;
  }
  return use;
}

std::string Instruction::Destination() const {
  // These begin with a register that they only read.
  static const LazyRE2 kReaders = {"U?[A-Z]SETP2?|FCHK|R2P|RET|BRX|JMX|WARPSYNC|NANOSLEEP|BAR|BRA"};
  const auto first = std::ranges::find_if_not(operands_, IsPredicate);
  if (first == operands_.end() || RE2::FullMatch(name_, *kReaders)) return "";
  return first->substr(0, first->find('.'));
}

uint32_t Instruction::DestinationWords() const {
  static const LazyRE2 kMany = {"T[A-Z]+|SU[A-Z]+|[A-Z]*MMA|LDSM|LDTM|MOVM"};
  if (RE2::FullMatch(name_, *kMany)) return kAllRegisters;
  const auto has_width = [&](const char* bits) {
    return std::ranges::any_of(
        modifiers_, [&](const std::string& modifier) { return absl::EndsWith(modifier, bits); });
  };
  if (has_width("256")) return 8;
  if (has_width("128") || has_width("x4")) return 4;
  // A funnel shift reads 64 bits, and writes 32.
  if (name_ == "SHF" || name_ == "USHF") return 1;
  const bool is_pair = has_width("64") || has_width("x2") || Has("WIDE") || name_ == "CS2R" ||
                       name_ == "LEPC" || absl::StartsWith(name_, "D");
  return is_pair ? 2 : 1;
}

bool Instruction::has_result() const {
  static const LazyRE2 kRegister = {R"(R\d+)"};
  return RE2::FullMatch(Destination(), *kRegister);
}

bool Instruction::MayWrite(const std::string& register_name) const {
  if (name_ == "CALL" || name_ == "CAL" || name_ == "JCAL") return true;
  if (IsPredicate(register_name)) {
    // Predicates are written by the first three operands, or all at once as PR.
    const auto end = operands_.begin() + std::min<ptrdiff_t>(3, std::ssize(operands_));
    return name_ != "BRA" && std::any_of(operands_.begin(), end, [&](const std::string& operand) {
             return operand == register_name || operand == "PR";
           });
  }
  // A debug build is full of these.
  if (name_ == "MOV" && operands_.size() == 2 && operands_[0] == operands_[1]) return false;
  static const LazyRE2 kRegister = {R"((U?R)(\d{1,3}))"};
  std::string bank;
  std::string wanted_bank;
  uint32_t first = 0;
  uint32_t wanted = 0;
  if (DestinationWords() == kAllRegisters) return true;
  return RE2::FullMatch(Destination(), *kRegister, &bank, &first) &&
         RE2::FullMatch(register_name, *kRegister, &wanted_bank, &wanted) && bank == wanted_bank &&
         wanted - first < DestinationWords();
}

}  // namespace jdbg::faults
