// The TK1's agent, which the kernel hands to qemu-arm.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

using Armhf = Workspace;

TEST_F(Armhf, ServesADeployARunAndADebugSession) {
  WriteScript("bin/uname", "echo armv7l");
  ASSERT_THAT(Jdbg({"target", "add", "tk1", "--agent-home", At("tk1"), "--via",
                    "env PATH=" + At("bin").string() + ":/usr/bin:/bin"}),
              Prints(HasSubstr("armv7l")));
  EXPECT_EQ(Read("tk1/bin/jdbg-agent"), Read(BuildPath("libexec/jdbg/jdbg-agent-armhf")));
  // What the agent's own system call says.
  EXPECT_THAT(Jdbg({"board", "status", "--json"}),
              Prints(HasSubstr(R"("architecture": "armv7l")")));

  UseProject("tests/programs");
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  EXPECT_THAT(Shell("readelf -h .jdbg/build/*/subject"), Prints(HasSubstr("hard-float ABI")));
  EXPECT_THAT(Jdbg({"run", "subject", "--", "echo"}, "a line\n"),
              Prints("listening\nheard a line\n"));
  EXPECT_THAT(Jdbg({"run", "subject"}), ExitsWith(14));
  EXPECT_THAT(Batch({":" + Subject().string()}, {"break Square", "run", "print value"}),
              Prints(HasSubstr("$1 = 1\n")));
}

}  // namespace
}  // namespace jdbg::test
