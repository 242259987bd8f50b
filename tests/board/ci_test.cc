// What a team's CI does with the virtual board: install jdbg, and run a suite.

#include "tests/board/virtual_board.h"
#include "tests/support/test_reports.h"

namespace jdbg::test {
namespace {

class Ci : public VirtualBoard {
 protected:
  // With the jdbg under `prefix`, and an empty folder over the source tree.
  void ExpectMainJobWithoutCheckout(const Path& prefix, const Path& examples) {
    environment_["PATH"] = (prefix / "bin").string() + ":" + environment_["PATH"];
    environment_["CUDAFLAGS"] = "-target-dir x86_64-linux -L" + CachePath("arm-cudart").string();
    std::filesystem::copy(examples / "vectorAdd", folder_);
    Write("ssh_config", absl::StrReplaceAll(Read("ssh_config"),
                                            {{BuildPath("board").string(), At("").string()}}));
    const Path job = WriteScript("job", R"(set -e; mount -t tmpfs none "$1"; test ! -e "$1/dev"
jdbg target add arm board -F "$2" --no-root
jdbg deploy "$3"
jdbg deploy && jdbg debug vectorAdd --batch --env LD_LIBRARY_PATH=. --ex 'break copyToGpu' --ex run --ex up --ex 'print b[353]')");
    Words words = {"unshare",      "--mount",        job,
                   SourcePath(""), At("ssh_config"), CachePath("arm-cudart/libcudart.so.12")};
    if (geteuid() != 0) words.insert(words.begin() + 1, "--map-root-user");
    EXPECT_THAT(
        RunCommand({.arguments = words, .environment = environment_, .folder = folder_}),
        Prints(ContainsRegex("aarch64.*Breakpoint 1, .*copyToGpu.*vectorAdd.cu.*[$]1 = 706\n")));
  }
};

TEST_F(Ci, AnUnchangedGoogleTestProjectGetsFourRightVerdicts) {
  ASSERT_THAT(Jdbg(AddCommand("board", {"--no-root"})), ExitsWith(0));
  UseProject("tests/geometry");
  EXPECT_THAT(Jdbg({"test", "--fetch", "../../../data/*"}), ExitsWith(1, HasSubstr("(arm, ")));
  ExpectGeometryVerdicts(folder_ / "jdbg-results/junit.xml");
  EXPECT_EQ(Read("geometry/jdbg-results/files/data/triangle.txt"), "3 4 5\n");
  EXPECT_THAT(OnBoard("ls /tmp | grep jdbg; pgrep 'polygon|jdbg-keeper'"), ExitsWith(1, ""));
  // Its programs can be debugged where they are, and an ordinary cross build does not run them.
  EXPECT_THAT(Batch({"polygon_test", "--", "--gtest_filter=*Crashes"}, {"run"}),
              Prints(HasSubstr("return sides[0];")));
  EXPECT_THAT(Jdbg({"build"}), ExitsWith(0));
}

TEST_F(Ci, ARunLeavesTheNextASpareLinkThatHindersNothing) {
  ASSERT_THAT(Jdbg(AddCommand("board", {"--no-root"})), ExitsWith(0));
  const auto has_spare = [&] {
    return Shell("ls $JDBG_HOME/ssh | grep -x 'spare-[0-9a-f]*'").code == 0;
  };
  ASSERT_THAT(Jdbg({"run", ":/bin/true"}), ExitsWith(0));
  ASSERT_TRUE(Eventually(has_spare));
  EXPECT_THAT(Shell("echo in | jdbg run :/bin/sh -- -c 'cat; exit 3'"), ExitsWith(3, "in\n"));
  EXPECT_TRUE(Eventually([&] { return Jdbg({"session", "list"}).out.empty(); }));
  ASSERT_THAT(Jdbg({"run", ":/bin/true"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"target", "remove", "arm"}), ExitsWith(0));
  EXPECT_FALSE(has_spare());
}

TEST_F(Ci, ThePackagesServeWithoutTheCheckout) {
  ASSERT_THAT(
      RunCommand({.arguments = {SourcePath("tools/package.sh"), BuildPath(""), At("packages")}}),
      ExitsWith(0));
  ASSERT_THAT(Shell("cd ..; dpkg -x packages/jdbg_*.deb deb; mkdir tar; tar -xf packages/*.tar.gz "
                    "-C tar --strip-components=1; cmake --install " +
                    BuildPath("").string() +
                    " --prefix $PWD/installed >/dev/null; diff -r deb/usr tar && diff -r installed "
                    "tar && cd tar && "
                    "ls bin/jdbg-gdb libexec/jdbg/*-armhf "
                    "share/doc/jdbg/{deploy/gitlab-ci.yml,proto/jdbg,examples/api} "
                    "share/{man/man1/jdbg.1,jdbg/proto/jdbg/v1/debug.proto,bash-completion/"
                    "completions/jdbg}"),
              ExitsWith(0));
  ExpectMainJobWithoutCheckout(At("deb/usr"), At("deb/usr/share/jdbg/examples"));
}

TEST_F(Ci, SlowTheBoardsPackageOwnsTheRootService) {
  ASSERT_THAT(
      RunCommand({.arguments = {SourcePath("tools/package.sh"), BuildPath(""), At("packages")}}),
      ExitsWith(0));
  ASSERT_THAT(Jdbg(AddCommand("board")), ExitsWith(0));
  ASSERT_THAT(Shell("ssh -F ../ssh_config board 'cat >agent.deb' < ../packages/*_arm64.deb"),
              ExitsWith(0));
  ASSERT_THAT(OnBoard("sudo dpkg -i agent.deb && rm agent.deb"), ExitsWith(0));
  EXPECT_THAT(Jdbg(AddCommand("board")), Prints(ContainsRegex("Settings +can be changed")));
  EXPECT_THAT(Jdbg({"run", "--display", "stop", ":/bin/systemctl", "--", "is-active", "lightdm"}),
              ExitsWith(3, "inactive\n"));
  EXPECT_THAT(Jdbg({"target", "remove", "arm"}), ExitsWith(0));
  EXPECT_THAT(OnBoard("systemctl is-active lightdm jdbg-board; systemctl is-enabled jdbg-board; "
                      "pgrep -af 'jdbg-agent [b]oard' | cut -d' ' -f2"),
              Prints("active\nactive\nenabled\n/usr/libexec/jdbg/jdbg-agent\n"));
  EXPECT_THAT(
      OnBoard("sudo dpkg --purge jdbg-agent >/dev/null && sudo groupdel jdbg && pgrep jdbg-agent"),
      ExitsWith(1, ""));
}

TEST_F(Ci, SlowACloneServesWithoutTheCheckout) {
  environment_["JDBG_DEV_CACHE"] = CachePath("");
  Command build{
      .arguments = {"sh", "-c", R"(git clone -q "file://$0" clone && clone/dev build >/dev/null)",
                    SourcePath("")},
      .environment = environment_,
      .folder = At("")};
  ASSERT_TRUE(jdbg::Run(build).value().ok());
  ExpectMainJobWithoutCheckout(At("clone/build"), At("clone/examples"));
}

}  // namespace
}  // namespace jdbg::test
