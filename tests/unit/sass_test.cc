// The reasoning behind a culprit, on code that the recorded dumps do not have.

#include <re2/re2.h>
#include <algorithm>
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/sass/recompute.h"
#include "client/lib/symbols/names.h"
#include "tests/support/paths.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using sass::Instruction;
using SassListing = std::map<uint64_t, std::string>;

bool MayWrite(const std::string& text, sass::Register one) {
  return Instruction::Parse(text).writes[one.index()];
}
constexpr sass::Register kR3 = {.number = 3};
constexpr sass::Register kP0 = {.bank = sass::Register::Bank::kPredicate};

std::string AddressOf(const std::string& text) {
  const Instruction instruction = Instruction::Parse(text);
  const sass::MemoryUse* const use = instruction.UseOf(sass::Space::kGlobal);
  if (use == nullptr) return "unknown";
  std::string sum = absl::StrCat(use->operation, " ", use->bytes, ":");
  for (const auto& term : use->terms)
    absl::StrAppend(&sum, " ", term.is_wide ? term.low.Next().Name() : "", term.low.Name(), "*",
                    term.scale);
  return absl::StrCat(sum, " ", use->offset);
}

TEST(Sass, ReadsAnAddressAsEachGenerationWritesIt) {
  EXPECT_EQ(AddressOf("@!P0 STG.E.128 desc[UR4][R2.64+0x10], R8"), "write 16: R3R2*1 16");
  EXPECT_EQ(AddressOf("LDG.E.U8.SYS R0, [R4+-0x8]"), "read 1: R5R4*1 -8");
  EXPECT_EQ(AddressOf("LDG.E R0, [R2.U32+UR4]"), "read 4: R2*1 UR5UR4*1 0");
  EXPECT_EQ(AddressOf("LDS.64 R2, [R0.X8+0x400]"), "read 8: R0*8 1024");
  EXPECT_EQ(AddressOf("RED.E.ADD.F64.RN [R6], R2"), "atomic 8: R7R6*1 0");
  EXPECT_EQ(AddressOf("STS [RZ], R1"), "write 4: 0");
  EXPECT_EQ(AddressOf("LDGSTS.E.128 [R1], desc[UR4][R2.64]"), "read 16: R3R2*1 0");
  EXPECT_EQ(AddressOf("LDSM.16.M88.4 R8, [R0+0x20]"), "read 16: R0*1 32");
  for (const char* text : {"LDG.E R0, [R2.NEW]", "MOV R1, c[0x0][0x28]", ""}) {
    EXPECT_EQ(AddressOf(text), "unknown") << text;
  }
}

TEST(Sass, KnowsWhatMayBeOverwritten) {
  for (const char* text : {"MOV R3, R4", "IMAD.WIDE R2, R4, 0x4, R6", "LDG.E.128 R0, [R8]",
                           "DADD R2, R4, R6", "@P1 SHFL.IDX PT, R3, R4, RZ, 0x1f",
                           "F2F.F64.F32 R2, R4", "CS2R R2, SRZ", "TEX.LL R8, R3, R0, 0x0",
                           "HMMA.1688.F32 R0, R4, R6, R0", "CALL.REL.NOINC 0x80", "NEWOP R9, R8"}) {
    EXPECT_TRUE(MayWrite(text, kR3)) << text;
  }
  for (const char* text :
       {"MOV R3, R3", "MOV R2, R3", "STG.E [R2], R3", "ISETP.GE.AND P0, PT, R3, RZ, PT",
        "R2UR UR3, R3", "SHF.L.U64.HI R2, R4, 0x2, R5", "MOV R30, R1"}) {
    EXPECT_FALSE(MayWrite(text, kR3)) << text;
  }
  EXPECT_TRUE(MayWrite("IADD3 R2, P0, R4, 0x4, RZ", kP0));
  EXPECT_TRUE(MayWrite("R2P PR, R0, 0x7f", kP0));
  EXPECT_FALSE(MayWrite("@P0 SEL R1, R2, R3, P0", kP0));
}

// The store is at 0x10, and each instruction 0x10 after the last.
std::string PathTo(uint64_t stop, const std::string& first, const std::vector<std::string>& after) {
  SassListing listing = {{0, first}, {0x10, "STG.E [R2], R0"}};
  for (const std::string& text : after) listing.emplace(listing.size() * 0x10, text);
  sass::FlowGraph code(listing);
  const sass::Way& path = code.WayBetween(1, stop / 0x10);
  std::string summary = path.is_only_way ? "only" : "other ways";
  absl::StrAppend(&summary, path.is_straight ? "" : ", branches",
                  path.can_repeat ? ", repeats" : "", ":");
  for (const size_t position : path.between) absl::StrAppend(&summary, " ", code[position].name);
  return summary;
}

TEST(Sass, FindsWhatAWarpCanHaveRunSinceItsFault) {
  EXPECT_EQ(PathTo(0x40, "@P0 EXIT", {"MOV R0, RZ", "MEMBAR", "ERRBAR", "EXIT"}),
            "only: MOV MEMBAR");
  EXPECT_EQ(PathTo(0x40, "NOP", {"BRA 0x40", "MOV R2, RZ", "ERRBAR"}), "only: BRA");
  EXPECT_EQ(PathTo(0x30, "NOP", {"@P1 EXIT", "ERRBAR"}), "only, branches: EXIT");
  EXPECT_EQ(PathTo(0x30, "@P0 BRA 0x30", {"NOP", "ERRBAR"}), "other ways: NOP");
  EXPECT_EQ(PathTo(0x20, "NOP", {"IADD3 R2, R2, 0x4, RZ", "@P0 BRA 0x10", "EXIT"}),
            "only, repeats:");
  EXPECT_EQ(PathTo(0x10, "NOP", {"@P0 BRA 0x10", "EXIT"}), "other ways, branches, repeats: BRA");
  EXPECT_EQ(PathTo(0x30, "BRX R4 -0x10", {"NOP", "EXIT"}), "other ways: NOP");
}

// Each kernel of tests/data/threads/addresses.cu, up to its read.
std::map<std::string, SassListing> ReadKernels(uint32_t sm) {
  std::map<std::string, SassListing> kernels;
  std::string name;
  for (const std::string& line : SplitLines(
           ReadFile(SourcePath(absl::StrCat("tests/data/threads/sm_", sm, ".sass"))).value())) {
    uint64_t offset = 0;
    std::string text;
    RE2::FullMatch(line, R"((\w+):)", &name);
    if (RE2::FullMatch(line, R"(/\*(\w+)\*/[ {]*(.*?)[ ;}]*)", RE2::Hex(&offset), &text))
      kernels[name][offset] = text;
  }
  return kernels;
}

TEST(Sass, WorksOutAnAddressOnEachGpuWithNoRegisterLeft) {
  constexpr int64_t kIn = 0x7f12'ffff'0000, kWidth = 70'001, kFar = 0x3'8001'0400;
  const std::array<int64_t, 4> arguments = {0, kIn, kWidth, kFar};
  for (const uint32_t sm : {53, 72, 87, 90, 110}) {
    for (const auto& [thread, block] : {std::pair{0U, 0U}, {5U, 2U}, {28U, 9000U}}) {
      const sass::ThreadFacts facts = {
          sm,
          {thread, 3, 0},
          {block, block / 2, 0},
          {32, 8, 1},
          {9001, 5000, 1},
          [](sass::Register) { return std::optional<uint32_t>(); },
          [&](uint32_t at) { return static_cast<uint32_t>(arguments.at(at / 8) >> at % 8 * 8); }};
      const int64_t x = block * 32 + thread;
      const int64_t y = block / 2 * 8 + 3;
      const std::map<std::string, int64_t> expected = {
          {"row", kIn + int64_t{4} * static_cast<int32_t>(y * kWidth + x - 70'000)},
          {"pitch", kIn + y * kFar + 4 * x},
          {"clamp", kIn + 4 * (std::clamp<int64_t>(x - 300, -5, kWidth) + (x % 4 != 0 ? kFar : 0))},
          {"stride", kIn + int64_t{4} * ((9001 * 32 + thread / 4) * 3 ^ 5)}};
      std::map<std::string, int64_t> found;
      for (const auto& [name, listing] : ReadKernels(sm)) {
        sass::FlowGraph code(listing);
        const size_t read = listing.size() - 1;
        sass::Recomputer values(code, read, {}, sass::Trust::kAnyWay, facts);
        found[name] = static_cast<int64_t>(values.Address(code[read].memory.at(0)).value_or(0));
      }
      EXPECT_EQ(found, expected) << "sm_" << sm << ", thread " << thread;
    }
  }
}

TEST(Names, AreShortenedForReadingOnlyWhenLong) {
  EXPECT_EQ(Shorten("void plugin::convert<float, 3>(float*, long)"),
            "void plugin::convert<float, 3>(float*, long)");
  const std::string policy =
      "cub::CUB_200802_SM_900::detail::policy<thrust::device_ptr<float>, long, std::pair<int, int> "
      ">";
  EXPECT_EQ(
      Shorten("void cub::CUB_200802_SM_900::reduce<" + policy + ", " + policy + ">(float*, long)"),
      "void cub::reduce<...>(...)");
  EXPECT_EQ(Shorten("bool operator< <" + policy + ">(int)"),
            "bool operator< <cub::detail::policy<...>>(int)");
  EXPECT_EQ(BareName("void (anonymous namespace)::a::b<c<int>, 3>(float (*)(int)) const"), "a::b");
  EXPECT_EQ(Demangle("$_Z4walkiPi$_Z7descendiPi"), "descend(int, int*)");
  EXPECT_EQ(Demangle("bad\x1b[2J\xff"), "bad?[2J?");
}

}  // namespace
}  // namespace jdbg::test
