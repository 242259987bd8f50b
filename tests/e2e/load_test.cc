// Many clients, and much output. tests/bench/load.sh has the times and the memory.

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

using Load = Workspace;

TEST_F(Load, ThirtyTwoClientsEachGetTheirOwnOutput) {
  // None ends before all have begun.
  const Path meet = WriteScript("meet",
                                "touch $1.here; until [ $(ls *.here | wc -l) = 32 ]; do sleep 0.2; "
                                "done; seq $1 20000; exit $1");
  // They need more descriptors than the login has, but a program still gets the login's limit.
  ASSERT_THAT(Shell("ulimit -Sn 100; jdbg run :/bin/sh -- -c 'ulimit -n'"), Prints("100\n"));
  EXPECT_THAT(Shell("for i in {1..32}; do (jdbg run --cwd $PWD :" + meet.string() +
                    " -- $i >$i.out; [ $? = $i ] && "
                    "seq $i 20000 | cmp - $i.out && echo right) & done | grep -c right"),
              Prints("32\n"));
}

TEST_F(Load, ThirtyTwoHoldersTakeTurns) {
  EXPECT_THAT(
      Shell("for i in {1..32}; do JDBG_HOLDER=$i jdbg run --cwd $PWD :/bin/sh -- -c "
            "'mkdir mine && sleep 0.01 && rmdir mine && echo alone' & done | grep -c alone"),
      Prints("32\n"));
}

TEST_F(Load, AReaderThatPausesLosesNothingAndHoldsTheProgramBack) {
  EXPECT_THAT(Shell("jdbg run --cwd $PWD :/bin/sh -- -c 'seq 2000000; touch done' | "
                    "{ head -c 1; sleep 2; test ! -e done && cat; } | cmp - <(seq 2000000)"),
              ExitsWith(0, ""));
}

TEST_F(Load, SlowATreePastTheLimitIsRefusedBeforeAnythingIsSent) {
  ASSERT_THAT(Shell("mkdir tree && cd tree && seq 100000 | xargs touch"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"deploy", "tree"}), FailsWith({"at most 100000 files and folders"}));
  EXPECT_THAT(ListFolder(home() / "local/deploys"), IsEmpty());
}

}  // namespace
}  // namespace jdbg::test
