#include "agent/files/program_search.h"
#include "tests/unit/deploy_fixture.h"

namespace jdbg::test {
namespace {

class DeployMigration : public DeployFixture {
 protected:
  void WriteFormatOne(const std::string& number) {
    v1::DeployRecord record;
    record.set_format_version(1);
    v1::DeployRecord::Item& item = *record.add_items();
    *item.mutable_entry() = Program("main", "build " + number);
    const Path version = Path("app/versions") / number;
    item.set_modified_nanoseconds(
        ModifiedNanoseconds(Lstat(Write(version / "main", "build " + number, 0755))));
    Write(version.string() + ".record", record.SerializeAsString());
    ASSERT_OK(ReplaceLink(At("app/tree"), "versions/" + number));
  }

  absl::StatusOr<v1::FindProgramResponse> Find(const std::string& name) {
    v1::FindProgramRequest request;
    request.set_name(name);
    return agent::FindProgram(*store_, request);
  }
};

// These bytes are format 1, which every release must read.
TEST_F(DeployMigration, ReadsFormatOne) {
  ASSERT_OK(MakeFolders(At("app/versions/1")));
  std::filesystem::create_symlink("versions/1", At("app/tree"));
  Write("app/versions/1.record",
        "\x08\x01\x12\x09\x0a\x07\x0a\x03"
        "bin"
        "\x10\x02"
        "\x12\x14\x0a\x10\x0a\x07"
        "bin/app"
        "\x10\x01\x1a\x01."
        "\x20\x40\x10\x07");
  const auto found = Find("app").value();
  ASSERT_EQ(found.matches_size(), 1);
  EXPECT_EQ(found.matches(0).entry().path(), "bin/app");
  EXPECT_EQ(found.matches(0).entry().origin(), ".");
  EXPECT_EQ(found.matches(0).folder(), At("app/tree"));
}

TEST_F(DeployMigration, RefusesANewerFormat) {
  WriteFormatOne("1");
  Write("app/versions/1.record", "\x08\x03");
  EXPECT_THAT(Message(Apply({File("x", "x")})), HasSubstr("newer agent"));
  EXPECT_EQ(Read("app/versions/1.record"), "\x08\x03");
}

TEST_F(DeployMigration, GoesOnFromEveryStepAndMovesNothing) {
  // In the order in which the migration makes them.
  const std::vector<std::string> made = {"app/records", "app/records/2", "app/shown",
                                         "app/current"};
  for (size_t steps = 0; steps <= made.size(); ++steps) {
    ASSERT_OK(RemoveTree(At("app")));
    WriteFormatOne("2");
    const ino_t inode = Lstat(Write("app/tree/clips/1", "made")).st_ino;
    Restart();
    for (size_t undone = steps; undone < made.size(); ++undone)
      ASSERT_OK(RemoveTree(At(made[undone])));
    Restart();
    EXPECT_EQ(Find("main").value().matches_size(), 1);
    ASSERT_OK(Apply({Program("main", "build 3")}));
    EXPECT_THAT(Names("app/versions/2"), ElementsAre("clips", "main"));
    EXPECT_EQ(Read("app/tree/main"), "build 3");
    EXPECT_EQ(Lstat(At("app/tree/clips/1")).st_ino, inode);
  }
}

TEST_F(DeployMigration, KeepsAndNamesWhatProgramsLeftInAnEarlierVersion) {
  WriteFormatOne("1");
  WriteFormatOne("2");
  std::filesystem::create_hard_link(Write("app/versions/1/shared", "in both"),
                                    At("app/versions/2/shared"));
  Write("app/versions/1/stranded/clip", "only here");
  Restart();
  ASSERT_OK(Apply({Program("main", "build 2")}));
  EXPECT_THAT(notes(), HasSubstr("kept in " + At("app/versions/1").string()));
  EXPECT_THAT(Names("app/versions/1"), ElementsAre("stranded"));
  EXPECT_EQ(Read("app/tree/shared") + Read("app/versions/1/stranded/clip"), "in bothonly here");
}

}  // namespace

}  // namespace jdbg::test
