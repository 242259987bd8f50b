#include "client/lib/sass/instruction.h"

#include <re2/re2.h>
#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace jdbg::sass {
namespace {

using Bank = Register::Bank;

constexpr std::array kBankNames = {"R", "UR", "P", "UP", "CC"};

Register MakeRegister(const std::string& bank, uint32_t number) {
  return {static_cast<Bank>(std::ranges::find(kBankNames, bank) - kBankNames.begin()),
          number % Register::kBankSize};
}

Operand ParseOperand(absl::string_view text) {
  static const LazyRE2 kParts = {R"(([-~!]?)(.*?)(\.H1)?(?:\.CC)?(?:\.reuse)?)"};
  static const LazyRE2 kRegister = {R"((U?[RP])(\d{1,3}))"};
  static const LazyRE2 kNumber = {"0x([0-9a-f]{1,8})"};
  static const LazyRE2 kConstant = {R"(c\[0x0\] ?\[(?:0x([0-9a-f]{1,4})|U?RZ)\])"};
  Operand operand{.text = std::string(absl::StripAsciiWhitespace(text))};
  std::string sign;
  std::string body;
  std::string half;
  RE2::FullMatch(operand.text, *kParts, &sign, &body, &half);
  operand.is_negated = sign == "-";
  operand.is_inverted = sign == "~" || sign == "!";
  operand.is_upper_half = !half.empty();
  uint32_t number = 0;
  if (std::string part; RE2::FullMatch(body, *kRegister, &part, &number)) {
    operand.kind = Operand::Kind::kRegister;
    operand.source = MakeRegister(part, number);
    operand.is_predicate = operand.source.is_predicate();
  } else if (RE2::FullMatch(body, *kConstant, &part)) {
    operand.kind = Operand::Kind::kConstant;
    operand.value = std::stoul("0" + part, nullptr, 16);
  } else if (RE2::FullMatch(body, *kNumber, RE2::Hex(&number))) {
    operand.kind = Operand::Kind::kNumber;
    operand.value = std::exchange(operand.is_negated, false) ? -number : number;
  } else if (body == "RZ" || body == "URZ" || body == "SRZ" || body == "PT" || body == "UPT") {
    operand.kind = Operand::Kind::kNumber;
    operand.is_predicate = body.ends_with('T');
    operand.value = operand.is_predicate ? 1 : 0;
  }
  return operand;
}

// One for each address that it has.
std::vector<MemoryUse> KindsOfUse(const std::string& name) {
  using enum Space;
  static const auto& kinds = *new std::map<std::string, std::vector<MemoryUse>>{
      {"LD", {{"read", kGeneric}}},     {"ST", {{"write", kGeneric}}},
      {"LDG", {{"read", kGlobal}}},     {"STG", {{"write", kGlobal}}},
      {"LDS", {{"read", kShared}}},     {"STS", {{"write", kShared}}},
      {"LDSM", {{"read", kShared}}},    {"STSM", {{"write", kShared}}},
      {"LDL", {{"read", kLocal}}},      {"STL", {{"write", kLocal}}},
      {"ATOM", {{"atomic", kGeneric}}}, {"ATOMG", {{"atomic", kGlobal}}},
      {"RED", {{"atomic", kGeneric}}},  {"REDG", {{"atomic", kGlobal}}},
      {"ATOMS", {{"atomic", kShared}}}, {"LDGSTS", {{"write", kShared}, {"read", kGlobal}}}};
  const auto kind = kinds.find(name);
  return kind == kinds.end() ? std::vector<MemoryUse>() : kind->second;
}

// "R2.64", "R0.X4", "UR4", "0x10" or "-0x8". Returns whether it is one of those.
bool AddTerm(const std::string& text, bool is_wide, MemoryUse& use) {
  static const LazyRE2 kNumber = {"-?0x[0-9a-f]{1,8}"};
  static const LazyRE2 kRegister = {R"((U?R)(\d{1,3})(?:\.(64|U32|X4|X8|X16))?)"};
  if (RE2::FullMatch(text, *kNumber)) use.offset += std::stoll(text, nullptr, 16);
  if (RE2::FullMatch(text, *kNumber) || text == "RZ" || text == "URZ") return true;
  std::string bank;
  uint32_t number = 0;
  std::string form;
  if (!RE2::FullMatch(text, *kRegister, &bank, &number, &form)) return false;
  use.terms.push_back({MakeRegister(bank, number), form == "64" || (is_wide && form.empty()),
                       form.starts_with('X') ? std::stoul(form.substr(1)) : 1});
  return true;
}

uint32_t CountMatrices(const Instruction& load) {
  return load.Has("4") ? 4 : load.Has("2") ? 2 : 1;
}

void SetWidth(const Instruction& instruction, MemoryUse& use) {
  static const LazyRE2 kWidth = {R"([USF]?(8|16|64|128|256))"};
  for (const std::string& modifier : instruction.modifiers) {
    if (uint32_t bits = 0; RE2::FullMatch(modifier, *kWidth, &bits)) use.bytes = bits / 8;
  }
  if (!instruction.name.ends_with("SM")) return;
  // Each lane gives one row of a matrix.
  use.bytes = 16;
  use.lanes = 8 * CountMatrices(instruction);
}

std::vector<MemoryUse> ReadMemoryUses(const Instruction& instruction) {
  static const LazyRE2 kAddress = {R"((?:desc\[\w+\])?\[([^\]]+)\])"};
  std::vector<MemoryUse> uses = KindsOfUse(instruction.name);
  auto use = uses.begin();
  for (const Operand& operand : instruction.sources) {
    std::string address;
    if (use == uses.end() || !RE2::FullMatch(operand.text, *kAddress, &address)) continue;
    const bool is_wide = instruction.Has("E") && use->space != Space::kShared;
    for (const absl::string_view term : absl::StrSplit(address, '+')) {
      if (!AddTerm(std::string(term), is_wide, *use)) return {};
    }
    SetWidth(instruction, *use++);
  }
  return use == uses.end() ? uses : std::vector<MemoryUse>();
}

uint32_t CountResultWords(const Instruction& instruction) {
  const std::string& name = instruction.name;
  const auto has_width = [&](const char* bits) {
    return std::ranges::any_of(instruction.modifiers,
                               [&](const std::string& one) { return one.ends_with(bits); });
  };
  if (name == "LDSM") return CountMatrices(instruction);
  if (has_width("256")) return 8;
  if (has_width("128") || has_width("x4")) return 4;
  // A funnel shift reads 64 bits, and writes 32.
  if (name == "SHF" || name == "USHF") return 1;
  const bool is_pair = has_width("64") || has_width("x2") || instruction.Has("WIDE") ||
                       name == "CS2R" || name == "LEPC" || name.starts_with('D');
  return is_pair ? 2 : 1;
}

RegisterSet ListWrites(const Instruction& instruction) {
  // Calls, textures and matrix products are among the rest.
  static const LazyRE2 kKnown = {
      "U?(?:MOV(?:32I)?|IMAD|IADD(?:3|32I)?|IABS|I?MNMX|ISETP?|LEA|LOP(?:3|32I)?|PLOP3|PSETP|SHF|"
      "SEL|"
      "PRMT|FLO|POPC|BREV|BMSK|SGXT|LDC)|VI(?:ADD|MNMX|ADDMNMX)|XMAD|ISCADD(?:32I)?|SH[LR]|BF[EI]|"
      "ICMP|IDP|[FD](?:ADD|MUL|FMA|MNMX|SETP?|SEL|CHK|CMP|RND)(?:32I)?|H(?:ADD|MUL|FMA|MNMX|SETP?)"
      "2|"
      "[FI]2[FI]P?|MUFU|RRO|S2U?R|CS2R|R2UR|P2R|LEPC|LD(?:[GSL]|SM|CU|GSTS|GDEPBAR)?|"
      "ST(?:[GSL]|SM)?|ATOM[GS]?|REDG?|REDUX|SHFL|VOTEU?|MATCH|BR[AXK]|BRXU|JM[PX]|RET|EXIT|KILL|"
      "B(?:AR|SSY|SYNC|REAK|MOV|PT)|SSY|SYNC|PBK|PCNT|CONT|WARPSYNC|YIELD|NOP|NANOSLEEP|CCTL|"
      "(?:DEP|MEM|ERR|CGAERR)BAR"};
  RegisterSet writes;
  if (!RE2::FullMatch(instruction.name, *kKnown)) return writes.set();
  for (const Operand& predicate : instruction.result_predicates) {
    if (predicate.kind == Operand::Kind::kRegister) writes.set(predicate.source.index());
  }
  if (!instruction.result) return writes;
  const Operand& result = *instruction.result;
  if (absl::StrContains(result.text, ".CC")) writes.set(Register{Bank::kCarry}.index());
  // A debug build is full of these.
  const bool is_idle = instruction.name == "MOV" && instruction.sources.size() == 1 &&
                       instruction.sources[0].text == result.text;
  if (result.kind == Operand::Kind::kOther && instruction.name != "BMOV") return writes.set();
  if (result.kind != Operand::Kind::kRegister || is_idle) return writes;
  Register word = result.source;
  for (uint32_t i = CountResultWords(instruction); i > 0; --i, word = word.Next())
    writes.set(word.index());
  return writes;
}

void SortOperands(const std::vector<Operand>& operands, Instruction& instruction) {
  static const LazyRE2 kNoResults = {
      "BR[AXK]|BRXU|JM[PX]|RET|EXIT|B(?:AR|SSY|SYNC|REAK|PT)|SSY|PBK|PCNT|WARPSYNC|NANOSLEEP|"
      "DEPBAR|CCTL|ST(?:[GSL]|SM)?|REDG?|LDGSTS|NOP"};
  static const LazyRE2 kOnlyPredicates = {"U?[A-Z]SETP2?|FCHK|U?PLOP3"};
  auto next = operands.begin();
  const auto take_predicates = [&] {
    while (next != operands.end() && next->is_predicate && !next->is_inverted &&
           instruction.result_predicates.size() < 2)
      instruction.result_predicates.push_back(*next++);
  };
  if (!RE2::FullMatch(instruction.name, *kNoResults)) {
    take_predicates();
    if (next != operands.end() && !next->is_predicate &&
        !RE2::FullMatch(instruction.name, *kOnlyPredicates))
      instruction.result = *next++;
    take_predicates();
  }
  instruction.sources.assign(next, operands.end());
}

}  // namespace

std::string Register::Name() const {
  return absl::StrCat(kBankNames.at(static_cast<size_t>(bank)), number);
}

Instruction Instruction::Parse(const std::string& text) {
  static const LazyRE2 kParts = {R"((?:@(!?\w+) +)?(\S+) *(.*))"};
  std::string guard;
  std::string opcode;
  std::string rest;
  RE2::FullMatch(text, *kParts, &guard, &opcode, &rest);
  Instruction instruction{.modifiers = absl::StrSplit(opcode, '.')};
  instruction.name = instruction.modifiers.front();
  instruction.modifiers.erase(instruction.modifiers.begin());
  if (!guard.empty()) instruction.guard = ParseOperand(guard);
  std::vector<Operand> operands;
  for (const absl::string_view operand : absl::StrSplit(rest, ',', absl::SkipWhitespace()))
    operands.push_back(ParseOperand(operand));
  SortOperands(operands, instruction);
  instruction.writes = ListWrites(instruction);
  instruction.memory = ReadMemoryUses(instruction);
  return instruction;
}

bool Instruction::Has(const std::string& modifier) const {
  return std::ranges::count(modifiers, modifier) > 0;
}

const MemoryUse* Instruction::UseOf(Space space) const {
  const auto use = std::ranges::find(memory, space, &MemoryUse::space);
  if (use != memory.end()) return &*use;
  return memory.empty() ? nullptr : &memory.front();
}

}  // namespace jdbg::sass
