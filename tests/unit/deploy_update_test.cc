#include "agent/files/deploy_update.h"

#include <map>

#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using Entry = v1::FileEntry;

class DeployUpdate : public Sandbox {
 protected:
  static Entry Make(const std::string& path, Entry::Kind kind) {
    Entry entry;
    entry.set_path(path);
    entry.set_kind(kind);
    entry.set_origin(".");
    return entry;
  }

  static Entry Folder(const std::string& path) { return Make(path, Entry::KIND_FOLDER); }

  static Entry Link(const std::string& path, const std::string& target) {
    Entry entry = Make(path, Entry::KIND_SYMLINK);
    entry.set_link_target(target);
    return entry;
  }

  Entry File(const std::string& path, const std::string& content) {
    Entry entry = Make(path, Entry::KIND_FILE);
    Sha256 hash;
    hash.Add(content);
    entry.set_sha256(hash.Finish());
    entry.set_size(content.size());
    entry.set_mode(0755);
    contents_[entry.sha256()] = content;
    return entry;
  }

  absl::StatusOr<std::unique_ptr<agent::DeployUpdate>> Begin(const std::vector<Entry>& entries,
                                                             const std::string& deploy = "app") {
    v1::Manifest manifest;
    manifest.set_deploy(deploy);
    manifest.mutable_entries()->Add(entries.begin(), entries.end());
    return agent::DeployUpdate::Begin(store_, manifest);
  }

  absl::Status Apply(const std::vector<Entry>& entries) {
    ASSIGN_OR_RETURN(const auto update, Begin(entries));
    sent_.clear();
    for (uint32_t index : update->needed()) {
      sent_.push_back(entries[index].path());
      for (const char& byte : contents_[entries[index].sha256()])
        RETURN_IF_ERROR(update->AddContent({&byte, 1}));
    }
    return update->Commit().status();
  }

  const agent::DeployStore store_{At("")};
  std::map<std::string, std::string> contents_;
  std::vector<std::string> sent_;
};

TEST_F(DeployUpdate, AsksOnlyForWhatDiffers) {
  ASSERT_OK(Apply({File("empty", ""), File("same", "1"), File("new", "2"), File("touched", "3")}));
  EXPECT_EQ(Read("app/tree/empty"), "");
  std::filesystem::last_write_time(Write("app/tree/touched", "4"), {});
  ASSERT_OK(Apply({File("empty", ""), File("same", "1"), File("new", "5"), File("touched", "3")}));
  EXPECT_THAT(sent_, ElementsAre("new", "touched"));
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

TEST_F(DeployUpdate, NeverReplacesAFolderThatHoldsAProgramsFiles) {
  ASSERT_OK(Apply({Folder("x")}));
  Write("app/tree/x/results", "precious");
  EXPECT_THAT(Message(Apply({File("x", "file")})), HasSubstr("x/results"));
  EXPECT_EQ(Read("app/tree/x/results"), "precious");
}

TEST_F(DeployUpdate, ABrokenTransferChangesNothing) {
  ASSERT_OK(Apply({File("a", "old"), File("b", "old")}));
  for (const char* second : {"ne", "bad", "too long"}) {
    const auto update = Begin({File("a", "new"), File("b", "new")}).value();
    ASSERT_OK(update->AddContent("new"));
    EXPECT_FALSE(update->AddContent(second).ok() && update->Commit().ok()) << second;
  }
  EXPECT_EQ(Read("app/tree/a") + Read("app/tree/b"), "oldold");
  EXPECT_FALSE(IsFolder(At("app/staging")));
}

TEST_F(DeployUpdate, RefusesPathsThatLeaveTheDeploy) {
  for (const char* path : {"../x", "/x", "a/../../x", "", ".", "a//b"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Apply({Folder("a"), File(path, "x")}))) << path;
  }
  EXPECT_TRUE(absl::IsInvalidArgument(Apply({Link("out", At("")), File("out/x", "x")})));
  EXPECT_TRUE(absl::IsInvalidArgument(Begin({}, "..").status()));
  EXPECT_EQ(Read("x"), "<missing>");
}

TEST_F(DeployUpdate, DoesNotFollowALinkThatAProgramPutInPlaceOfAFolder) {
  ASSERT_OK(Apply({Folder("data"), File("data/gone", "1"), File("data/kept", "2")}));
  std::filesystem::rename(At("app/tree/data"), At("elsewhere"));
  std::filesystem::create_symlink(At("elsewhere"), At("app/tree/data"));
  ASSERT_OK(Apply({Folder("data"), File("data/kept", "2"), File("data/new", "3")}));
  EXPECT_THAT(ListFolder(At("elsewhere")), ElementsAre(At("elsewhere/gone"), At("elsewhere/kept")));
  EXPECT_EQ(Read("app/tree/data/kept"), "2");
}

TEST_F(DeployUpdate, RefusesWhatCannotFitBeforeAnyTransfer) {
  Entry huge = File("model", "");
  huge.set_size(uint64_t{1} << 60);
  EXPECT_THAT(Message(Begin({huge}).status()),
              HasSubstr("the disk is full: the deploy needs 1.2 EB"));
}

// These bytes are format 1, which every release must read.
TEST_F(DeployUpdate, ReadsFormatOneAndRefusesNewer) {
  Write("app/record",
        "\x08\x01\x12\x14\x0a\x10\x0a\x07"
        "bin/app"
        "\x10\x01\x1a\x01."
        "\x20\x40\x10\x07");
  const auto found = store_.FindProgram("app").value();
  ASSERT_EQ(found.matches_size(), 1);
  EXPECT_EQ(found.matches(0).entry().path(), "bin/app");
  EXPECT_EQ(found.matches(0).entry().origin(), ".");
  EXPECT_EQ(found.matches(0).folder(), At("app/tree"));

  Write("app/record", "\x08\x02");
  EXPECT_THAT(Message(Apply({File("x", "x")})), HasSubstr("newer agent"));
  EXPECT_EQ(Read("app/record"), "\x08\x02");
}

}  // namespace
}  // namespace jdbg::test
