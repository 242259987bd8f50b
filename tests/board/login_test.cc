// Users' own shells and ssh settings, with real ssh.

#include "tests/board/virtual_board.h"

namespace jdbg::test {
namespace {

using Login = VirtualBoard;

TEST_F(Login, AProgramGetsWhatATerminalWouldAndTheShellIsAskedOnce) {
  ASSERT_THAT(OnBoard("cp .bashrc bashrc.saved; echo 'export FROM=bashrc; echo asked >>~/asked; "
                      "echo noise' >>.bashrc"),
              ExitsWith(0));
  const Result added = Jdbg(AddCommand("board", {"--no-root"}));
  const Words print = {"run", ":/usr/bin/printenv", "--", "FROM"};
  EXPECT_THAT(added, ExitsWith(0));
  EXPECT_THAT(Jdbg(print), Prints("bashrc\n"));
  EXPECT_THAT(OnBoard("cat asked; echo 'export FROM=edited; exec sh' >>.bashrc"),
              Prints("asked\n"));
  // The link that the last run left for the next is from before.
  EXPECT_TRUE(Eventually([&] { return Jdbg(print).out == "edited\n"; }));
  EXPECT_THAT(OnBoard("mv bashrc.saved .bashrc; rm asked"), ExitsWith(0));
}

TEST_F(Login, SettingsForOtherUsesOfSshDoNoHarm) {
  ASSERT_THAT(Shell("cp $(sed -n 's/ *IdentityFile //p' ../ssh_config) key && sed -i "
                    "'s/IdentityFile .*/IdentityFile key/' ../ssh_config"),
              ExitsWith(0));
  Write("ssh_config",
        "LogLevel DEBUG3\nSessionType none\nStdinNull yes\nForkAfterAuthentication yes\nRequestTTY "
        "force\n" +
            Read("ssh_config"));
  ASSERT_THAT(Jdbg(AddCommand("board", {"--no-root"})), ExitsWith(0));
  folder_ = At("");
  EXPECT_THAT(Jdbg({"run", ":/bin/cat"}, "through"), Prints("through"));
}

TEST_F(Login, TryRunAsksTheBoardAndABuildNeedsItForNothingElse) {
  ASSERT_THAT(Jdbg(AddCommand("guest@board", {"--no-root"})), ExitsWith(0));
  Write("work/probe.c", "int main(void) { return (char)-1 > 0 ? 7 : 1; }");
  Write("work/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
project(app C)
if(ASK)
  try_run(ANSWER BUILT ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/probe.c)
endif()
add_executable(app${ANSWER} probe.c))");
  EXPECT_THAT(Jdbg({"deploy", "-DASK=1"}), Prints(HasSubstr("Programs: app7\n")));
  CutLink("guest");
  EXPECT_THAT(Jdbg({"build"}), Prints(::testing::EndsWith("aarch64/app\n")));
  EXPECT_THAT(Jdbg({"build", "-DASK=1"}),
              FailsWith({"must run a program on 'arm'", "cannot reach"}));
  RestoreLink();
}

}  // namespace
}  // namespace jdbg::test
