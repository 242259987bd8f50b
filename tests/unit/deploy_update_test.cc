#include <fstream>
#include <set>

#include "base/subprocess.h"
#include "tests/unit/deploy_fixture.h"

namespace jdbg::test {
namespace {

using DeployUpdate = DeployFixture;

TEST_F(DeployUpdate, AsksOnlyForWhatDiffers) {
  ASSERT_OK(Apply({File("empty", ""), File("same", "1"), File("new", "2"), File("touched", "3")}));
  EXPECT_EQ(Read("app/tree/empty"), "");
  std::filesystem::last_write_time(At("app/tree/touched"), {});
  ASSERT_OK(Apply({File("empty", ""), File("same", "1"), File("new", "5"), File("touched", "3")}));
  EXPECT_THAT(sent_, ElementsAre("new=5"));
  EXPECT_EQ(Read("app/tree/new") + Read("app/tree/touched"), "53");
}

TEST_F(DeployUpdate, RemovesOnlyItsOwnOldFiles) {
  Entry other = File("model", "m");
  other.set_origin("model");
  ASSERT_OK(Apply({Folder("lib"), File("lib/old", "o"), Folder("logs"), other}));
  Write("app/tree/logs/today", "made by the program");
  ASSERT_OK(Apply({File("new", "n")}));
  EXPECT_THAT(ListFolder(At("app/tree")),
              ElementsAre(At("app/tree/logs"), At("app/tree/model"), At("app/tree/new")));
  EXPECT_EQ(Read("app/tree/logs/today"), "made by the program");
}

TEST_F(DeployUpdate, ChangesTheKindOfAPath) {
  ASSERT_OK(Apply({File("x", "file")}));
  ASSERT_OK(Apply({Folder("x"), File("x/y", "inner")}));
  EXPECT_EQ(Read("app/tree/x/y"), "inner");
  ASSERT_OK(Apply({File("real", "target"), Link("x", "real")}));
  EXPECT_EQ(Read("app/tree/x"), "target");
}

TEST_F(DeployUpdate, NeverChangesAKindAtTheCostOfAProgramsFiles) {
  ASSERT_OK(Apply({Folder("x")}));
  Write("app/tree/x/results", "precious");
  EXPECT_THAT(Message(Apply({File("x", "file")})), HasSubstr("x/results"));
  EXPECT_THAT(Message(Apply({Folder("x"), Folder("x/results")})), HasSubstr("x/results"));
  EXPECT_EQ(Read("app/tree/x/results"), "precious");
}

TEST_F(DeployUpdate, ABrokenTransferChangesNothing) {
  ASSERT_OK(Apply({File("a", "old"), File("b", "old")}));
  for (const char* wrong : {"bad", "too long", "n"}) {
    const auto spoil = [&](std::string& content) {
      if (content == "two") content = wrong;
      return true;
    };
    EXPECT_FALSE(Apply({File("a", "one"), File("b", "two")}, spoil).ok()) << wrong;
  }
  EXPECT_EQ(Read("app/tree/a") + Read("app/tree/b"), "oldold");
}

TEST_F(DeployUpdate, GoesOnFromWhatHasArrived) {
  const std::vector<Entry> entries = {File("a", "whole"), File("b", "first second")};
  const auto cut = [](std::string& content) {
    const bool is_whole = content == "whole";
    content.resize(5);
    return is_whole;
  };
  EXPECT_TRUE(absl::IsAborted(Apply(entries, cut)));
  EXPECT_FALSE(IsFolder(At("app/tree")));
  ASSERT_OK(Apply(entries));
  EXPECT_THAT(sent_, ElementsAre("a=", "b= second"));
  EXPECT_EQ(Read("app/tree/b"), "first second");
  EXPECT_FALSE(IsFolder(At("app/incoming")));
}

TEST_F(DeployUpdate, GivesBackTheRoomOfACancelledTransfer) {
  ASSERT_OK(Apply({File("small", "1")}));
  const auto cut = [](std::string& content) {
    content.resize(10);
    return false;
  };
  EXPECT_FALSE(Apply({File("large", std::string(5'000'000, 'x')), File("small", "1")}, cut).ok());
  EXPECT_LT(Lstat(ListFolder(At("app/incoming")).at(0)).st_blocks * S_BLKSIZE, 100'000);
  ASSERT_OK(Apply({File("small", "1")}));
  EXPECT_FALSE(IsFolder(At("app/incoming")));
}

TEST_F(DeployUpdate, NeverTouchesWhatAProgramMade) {
  ASSERT_OK(Apply({File("config", "1"), Folder("logs")}));
  const Path made = Write("app/tree/logs/deep/today", "made");
  const struct stat before = Lstat(made);
  for (const char* config : {"2", "3"}) ASSERT_OK(Apply({File("config", config)}));
  const struct stat after = Lstat(made);
  EXPECT_EQ(after.st_ino, before.st_ino);
  // A link or a rename would change this time.
  EXPECT_EQ(absl::TimeFromTimespec(after.st_ctim), absl::TimeFromTimespec(before.st_ctim));
  EXPECT_EQ(Names("app/records").size(), 1);
  EXPECT_THAT(Names("app/files"), IsEmpty());
}

TEST_F(DeployUpdate, GoesBackIfAPowerCutCameBeforeTheFilesReachedTheDisk) {
  for (const bool is_damaged : {true, false}) {
    ASSERT_OK(RemoveTree(At("app")));
    header_.set_will_run(true);
    ASSERT_OK(Apply({File("a", "old"), File("b", "old")}));
    const uint64_t synced = done_.build();
    ASSERT_OK(Apply({File("a", "new"), File("b", "new"), File("c", "new"), File("d", "new")}));
    std::filesystem::create_symlink(std::to_string(synced) + " an earlier boot",
                                    At("app/unsynced"));
    const auto time = std::filesystem::last_write_time(At("app/tree/c"));
    if (is_damaged) std::filesystem::resize_file(At("app/tree/c"), 0);
    std::filesystem::last_write_time(At("app/tree/c"), time);
    // With no battery, the clock is behind after the boot.
    std::filesystem::last_write_time(Write("app/tree/d", "edited"), time - std::chrono::hours(9));

    Restart();
    EXPECT_EQ(Read("app/tree/a") + Read("app/tree/b") + Read("app/tree/c"),
              is_damaged ? "oldold<missing>" : "newnewnew");
    EXPECT_EQ(Read("app/tree/d"), "edited");
    EXPECT_EQ(Names("app/records").size(), 1);
  }
}

TEST_F(DeployUpdate, ASwitchCanBeRepeatedFromItsEnd) {
  header_.set_will_run(true);
  ASSERT_OK(Apply({File("a", "1"), Folder("b"), File("b/in", "1"), File("c", "1"), Link("d", "a"),
                   File("gone", "1")}));
  const uint64_t from = done_.build();
  ASSERT_OK(
      Apply({File("a", "2"), File("b", "2"), Folder("c"), File("c/in", "2"), Link("d", "b")}));
  ASSERT_OK(
      ReplaceLink(At("app/switching"), std::to_string(from) + " " + std::to_string(done_.build())));
  Restart();
  EXPECT_THAT(Names("app/tree"), ElementsAre("a", "b", "c", "d"));
  EXPECT_EQ(Read("app/tree/a") + Read("app/tree/c/in") + Read("app/tree/d"), "222");
}

TEST_F(DeployUpdate, KeepsABoardsEditOfADataFileAndSaysSo) {
  ASSERT_OK(Apply({File("calib.yaml", "0"), File("other", "1")}));
  // Of the same size, and within the same tick of the clock.
  std::ofstream(At("app/tree/calib.yaml")) << "9";
  ASSERT_OK(Apply({File("calib.yaml", "0"), File("other", "2")}));
  EXPECT_EQ(Read("app/tree/calib.yaml"), "9");
  EXPECT_THAT(notes(), HasSubstr("calib.yaml was changed on the board"));

  ASSERT_OK(Apply({File("calib.yaml", "1"), File("other", "2")}));
  EXPECT_EQ(Read("app/tree/calib.yaml") + Read("app/tree/calib.yaml.board-1"), "19");
  EXPECT_THAT(notes(), HasSubstr("calib.yaml.board-1"));

  Write("app/tree/calib.yaml", "8");
  header_.set_is_forced(true);
  ASSERT_OK(Apply({File("calib.yaml", "1"), File("other", "2")}));
  EXPECT_EQ(Read("app/tree/calib.yaml") + Read("app/tree/calib.yaml.board-2"), "18");
}

TEST_F(DeployUpdate, ReplacesAnEditedProgramAndKeepsTheEdit) {
  ASSERT_OK(Apply({Program("run.sh", "sent")}));
  Write("app/tree/run.sh", "patched", 0755);
  ASSERT_OK(Apply({Program("run.sh", "sent")}));
  EXPECT_EQ(Read("app/tree/run.sh") + Read("app/tree/run.sh.board-1"), "sentpatched");
}

TEST_F(DeployUpdate, KeepsAnEditThatLeftSizeAndTimeAlone) {
  ASSERT_OK(Apply({File("seed", "1")}));
  const auto time = std::filesystem::last_write_time(At("app/tree/seed"));
  std::ofstream(At("app/tree/seed")) << "9";
  std::filesystem::last_write_time(At("app/tree/seed"), time);
  ASSERT_OK(Apply({File("seed", "2")}));
  EXPECT_EQ(Read("app/tree/seed") + Read("app/tree/seed.board-1"), "29");
}

TEST_F(DeployUpdate, RefusesToReplaceADatabaseInUseOrAProgramsFile) {
  ASSERT_OK(Apply({File("seed.db", "1")}));
  Write("app/tree/seed.db-journal", "a transaction");
  EXPECT_THAT(Message(Apply({File("seed.db", "2")})), HasSubstr("a database's journal"));
  Write("app/tree/results", "made");
  EXPECT_THAT(Message(Apply({File("seed.db", "1"), File("results", "sent")})),
              HasSubstr("results was made on the board"));
  EXPECT_EQ(Read("app/tree/seed.db") + Read("app/tree/results"), "1made");
}

TEST_F(DeployUpdate, NeverPartsADatabaseFromItsJournal) {
  ASSERT_OK(Apply({File("forced.db", "1"), File("gone.db", "1")}));
  for (const char* journal : {"app/tree/forced.db-wal", "app/tree/gone.db-wal"})
    Write(journal, "rows");
  header_.set_is_forced(true);
  ASSERT_OK(Apply({File("forced.db", "2")}));
  EXPECT_THAT(Names("app/tree"), ElementsAre("forced.db", "forced.db.board-1",
                                             "forced.db.board-1-wal", "gone.db", "gone.db-wal"));
}

TEST_F(DeployUpdate, EachVersionOfAPythonFileHasASecondOfItsOwn) {
  std::set<time_t> seconds;
  for (const char* version : {"1", "2", "3", "4"}) {
    ASSERT_OK(Apply({File("module.py", version)}));
    seconds.insert(Lstat(At("app/tree/module.py")).st_mtime);
  }
  EXPECT_EQ(seconds.size(), 4);
}

TEST_F(DeployUpdate, RemovesNothingThatAnOutsideProgramMayStillLoad) {
  const Entry script = Program("main.sh", "#!/bin/sh\necho started; read -r _\n");
  ASSERT_OK(Apply({script, File("plugin.so", "p")}));
  const Pipe input = MakePipe().value();
  const Pipe output = MakePipe().value();
  std::optional program = Subprocess::Start({.arguments = {"./main.sh"},
                                             .folder = At("app/tree"),
                                             .fds = {input.read.get(), output.write.get()}})
                              .value();
  ASSERT_EQ(ReadSome(output.read.get()).value(), "started\n");
  ASSERT_OK(Apply({script}));
  EXPECT_EQ(Read("app/tree/plugin.so"), "p");
  EXPECT_THAT(notes(), HasSubstr("such as plugin.so, stay while main.sh (pid"));
  program.reset();
  Restart();
  EXPECT_THAT(Names("app/tree"), ElementsAre("main.sh"));
}

TEST_F(DeployUpdate, KeepsAFileThatAProgramChangedAndThatIsNoLongerDeployed) {
  ASSERT_OK(Apply({File("calibration", "factory")}));
  Write("app/tree/calibration", "measured here");
  ASSERT_OK(Apply({File("other", "")}));
  EXPECT_EQ(Read("app/tree/calibration"), "measured here");
}

TEST_F(DeployUpdate, RestoresWhatWasRemovedByHand) {
  for (const char* part : {"app/tree/a", "app/records", "app/tree", "app"}) {
    ASSERT_OK(Apply({File("a", "1")}));
    ASSERT_OK(RemoveTree(At(part)));
    ASSERT_OK(Apply({File("a", "1")}));
    EXPECT_EQ(Read("app/tree/a"), "1") << part;
  }
}

TEST_F(DeployUpdate, RefusesPathsThatLeaveTheDeploy) {
  for (const char* path : {"../x", "/x", "a/../../x", "", ".", "a//b"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Apply({Folder("a"), File(path, "x")}))) << path;
  }
  EXPECT_TRUE(absl::IsInvalidArgument(Apply({Link("out", At("")), File("out/x", "x")})));
  header_.set_deploy("..");
  EXPECT_TRUE(absl::IsInvalidArgument(Apply({})));
  EXPECT_EQ(Read("x"), "<missing>");
}

TEST_F(DeployUpdate, DoesNotFollowALinkThatAProgramPutInPlaceOfAFolder) {
  ASSERT_OK(Apply({Folder("data"), File("data/gone", "1"), File("data/kept", "2")}));
  std::filesystem::rename(At("app/tree/data"), At("elsewhere"));
  std::filesystem::create_symlink(At("elsewhere"), At("app/tree/data"));
  ASSERT_OK(Apply({Folder("data"), File("data/kept", "2")}));
  EXPECT_TRUE(std::filesystem::is_symlink(At("app/tree/data")));
  const std::vector<Entry> with_new = {Folder("data"), File("data/kept", "2"),
                                       File("data/new", "3")};
  EXPECT_THAT(Message(Apply(with_new)), HasSubstr("its folder was replaced on the board"));
  header_.set_is_forced(true);
  ASSERT_OK(Apply(with_new));
  EXPECT_THAT(Names("elsewhere"), ElementsAre("gone", "kept"));
  EXPECT_EQ(
      Read("app/tree/data/kept") + Read("app/tree/data/new") + Read("app/tree/data.board-1/gone"),
      "231");
}

TEST_F(DeployUpdate, RefusesWhatCannotFitBeforeAnyTransfer) {
  Entry huge = File("model", "");
  huge.set_size(uint64_t{1} << 60);
  EXPECT_THAT(Message(Apply({huge})), HasSubstr("the disk is full: the deploy needs 1.2 EB"));
}

TEST_F(DeployUpdate, ASuiteFindsNoLeftovers) {
  header_.mutable_checkout()->set_id("1");
  header_.set_purpose(v1::Manifest::PURPOSE_TESTS);
  header_.set_clears_leftovers(true);
  ASSERT_OK(Apply({Folder("out"), File("golden", "1")}));
  Write("app/tree/out/deep/result", "of the last job");
  Write("app/tree/golden", "spoilt");
  ASSERT_OK(Apply({Folder("out"), File("golden", "1")}));
  EXPECT_THAT(Names("app/tree"), ElementsAre("golden", "out"));
  EXPECT_THAT(Names("app/tree/out"), IsEmpty());
  EXPECT_EQ(Read("app/tree/golden"), "1");
}

TEST_F(DeployUpdate, AChangedSourceIsNewerThanAllThatWasBuiltWhateverTheClockDid) {
  header_.set_purpose(v1::Manifest::PURPOSE_SOURCES);
  ASSERT_OK(Apply({File("main.c", "1")}));
  const Path object = Write("app/builds/debug/main.o", "");
  last_write_time(object, std::filesystem::file_time_type::clock::now() + std::chrono::hours(1));
  ASSERT_OK(Apply({File("main.c", "2")}));
  EXPECT_LT(last_write_time(object), last_write_time(At("app/tree/main.c")));
}

}  // namespace
}  // namespace jdbg::test
