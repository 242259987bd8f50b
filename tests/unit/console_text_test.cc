#include "client/debug/commands/command_text.h"
#include "client/debug/commands/highlight.h"
#include "client/lib/symbols/source_map.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using debug::LinesOf;
using debug::ReadCommand;

TEST(ReadCommand, TakesABlockUpToItsOwnEnd) {
  const auto source =
      LinesOf({"def walk", "while $i", " if $j", " end", "end", "end", "print \\", "1"});
  EXPECT_EQ(ReadCommand(source).value().size(), 6);
  EXPECT_THAT(ReadCommand(source).value(), ElementsAre("print 1"));
  EXPECT_THAT(ReadCommand(source).value(), IsEmpty());
}

TEST(ReadCommand, DoesNotReadOtherLanguagesAsCommands) {
  EXPECT_EQ(ReadCommand(LinesOf({"python", "if True:", "  pass", "end", "next"})).value().size(),
            4);
  EXPECT_EQ(ReadCommand(LinesOf({"python print(1)", "next"})).value().size(), 1);
}

TEST(ReadCommand, RefusesABlockWithNoEnd) {
  EXPECT_EQ(Message(ReadCommand(LinesOf({"while 1", "next"})).status()),
            "`while 1` has no matching `end`.");
}

TEST(RepeatOf, RepeatsOnlyWhatIsSafeToRepeat) {
  EXPECT_EQ(debug::RepeatOf("next 2"), "next 2");
  EXPECT_EQ(debug::RepeatOf("l main"), "list");
  EXPECT_EQ(debug::RepeatOf("x/4w p"), "x");
  EXPECT_EQ(debug::RepeatOf("run"), "");
  EXPECT_EQ(debug::RepeatOf("print n++"), "");
}

TEST(Highlight, ColoursTokensAndKeepsEveryByte) {
  EXPECT_EQ(
      debug::HighlightSource(R"(if (iffy2) f("if", 3); // if)", Painter(true)),
      "\033[36mif\033[0m (iffy2) f(\033[35m\"if\"\033[0m, \033[35m3\033[0m); \033[2m// if\033[0m");
  const std::string odd = "\"open \xff\xfe é /* '";
  EXPECT_EQ(debug::HighlightSource(odd, Painter(false)), odd);
}

using SourceLookup = Sandbox;

TEST_F(SourceLookup, TakesTheLongestEndingThatExists) {
  Write("root/util.h", "");
  Write("root/gpu/util.h", "");
  const SourceMap unnamed({At("root")});
  EXPECT_EQ(unnamed.Find("/ci/src/gpu/util.h"), std::nullopt);
  EXPECT_EQ(unnamed.Find("/ci/root/gpu/util.h"), At("root/gpu/util.h"));
  const SourceMap map({At("root"), At("here")});
  EXPECT_EQ(map.Find("/ci/src/gpu/util.h"), At("root/gpu/util.h"));
  EXPECT_EQ(map.Find("/ci/build/../src/util.h"), At("root/util.h"));
  EXPECT_EQ(map.Find("../../gpu/util.h"), At("root/gpu/util.h"));
  for (const char* missing : {"/ci/other.h", "", "/", ".."})
    EXPECT_EQ(map.Find(missing), std::nullopt);
}

TEST_F(SourceLookup, ASubstitutionWinsOverThePathItself) {
  SourceMap map({});
  EXPECT_EQ(map.Find(Write("old/a.cu", "")), At("old/a.cu"));
  map.AddSubstitution(At("old/"), At("new"));
  Write("new/a.cu", "");
  EXPECT_EQ(map.Find(At("old/a.cu")), At("new/a.cu"));
}

}  // namespace
}  // namespace jdbg::test
