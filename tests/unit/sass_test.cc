// The reasoning behind a culprit, on code that the recorded dumps do not have.

#include "absl/strings/str_cat.h"
#include "client/lib/faults/control_flow.h"
#include "client/lib/symbols/names.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using faults::Instruction;

std::string AddressOf(const std::string& text) {
  const std::optional<faults::MemoryUse> use = Instruction(text).memory_use();
  if (!use) return "unknown";
  std::string sum = absl::StrCat(use->operation, " ", use->bytes, ":");
  for (const auto& term : use->terms)
    absl::StrAppend(&sum, " ", term.high, term.low, "*", term.scale);
  return absl::StrCat(sum, " ", use->offset);
}

TEST(Sass, ReadsAnAddressAsEachGenerationWritesIt) {
  EXPECT_EQ(AddressOf("@!P0 STG.E.128 desc[UR4][R2.64+0x10], R8"), "write 16: R3R2*1 16");
  EXPECT_EQ(AddressOf("LDG.E.U8.SYS R0, [R4+-0x8]"), "read 1: R5R4*1 -8");
  EXPECT_EQ(AddressOf("LDG.E R0, [R2.U32+UR4]"), "read 4: R2*1 UR5UR4*1 0");
  EXPECT_EQ(AddressOf("LDS.64 R2, [R0.X8+0x400]"), "read 8: R0*8 1024");
  EXPECT_EQ(AddressOf("RED.E.ADD.F64.RN [R6], R2"), "atomic 8: R7R6*1 0");
  EXPECT_EQ(AddressOf("STS [RZ], R1"), "write 4: 0");
  for (const char* text :
       {"LDGSTS.E [R1], desc[UR4][R2.64]", "LDG.E R0, [R2.NEW]", "MOV R1, c[0x0][0x28]", ""}) {
    EXPECT_EQ(AddressOf(text), "unknown") << text;
  }
}

TEST(Sass, KnowsWhatMayBeOverwritten) {
  for (const char* text :
       {"MOV R3, R4", "IMAD.WIDE R2, R4, 0x4, R6", "LDG.E.128 R0, [R8]", "DADD R2, R4, R6",
        "@P1 SHFL.IDX PT, R3, R4, RZ, 0x1f", "F2F.F64.F32 R2, R4", "CS2R R2, SRZ",
        "TEX.LL R8, R3, R0, 0x0", "HMMA.1688.F32 R0, R4, R6, R0", "CALL.REL.NOINC 0x80"}) {
    EXPECT_TRUE(Instruction(text).MayWrite("R3")) << text;
  }
  for (const char* text :
       {"MOV R3, R3", "MOV R2, R3", "STG.E [R2], R3", "ISETP.GE.AND P0, PT, R3, RZ, PT",
        "R2UR UR3, R3", "SHF.L.U64.HI R2, R4, 0x2, R5", "MOV R30, R1"}) {
    EXPECT_FALSE(Instruction(text).MayWrite("R3")) << text;
  }
  EXPECT_TRUE(Instruction("IADD3 R2, P0, R4, 0x4, RZ").MayWrite("P0"));
  EXPECT_TRUE(Instruction("R2P PR, R0, 0x7f").MayWrite("P0"));
  EXPECT_FALSE(Instruction("@P0 SEL R1, R2, R3, P0").MayWrite("P0"));
}

// The store is at 0x10, and each instruction 0x10 after the last.
std::string PathTo(uint64_t stop, const std::string& first, const std::vector<std::string>& after) {
  Listing listing = {{0, first}, {0x10, "STG.E [R2], R0"}};
  for (const std::string& text : after) listing.emplace(listing.size() * 0x10, text);
  const faults::ControlFlowPath path = faults::FindControlFlowPath(listing, 0x10, stop);
  std::string summary = path.is_only_way ? "only" : "other ways";
  absl::StrAppend(&summary, path.is_straight ? "" : ", branches",
                  path.can_repeat ? ", repeats" : "", ":");
  for (const Instruction& instruction : path.instructions)
    absl::StrAppend(&summary, " ", instruction.name());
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
  EXPECT_EQ(PathTo(0x10, "NOP", {"@P0 BRA 0x10", "EXIT"}), "other ways:");
  EXPECT_EQ(PathTo(0x30, "BRX R4 -0x10", {"NOP", "EXIT"}), "other ways: NOP");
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
