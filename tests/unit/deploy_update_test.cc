#include "agent/files/deploy_update.h"

#include <fcntl.h>

#include <deque>
#include <fstream>
#include <map>

#include "agent/files/old_versions.h"
#include "base/digest.h"
#include "client/deploy/piece_writer.h"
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
    entry.set_digest(DigestOf(content));
    entry.set_size(content.size());
    entry.set_mode(0755);
    contents_[entry.digest()] = content;
    return entry;
  }

  // Plays the client. `alter` may change what it sends of each file, or return false to vanish.
  absl::Status Apply(std::vector<Entry> entries,
                     const std::function<bool(std::string&)>& alter = nullptr) {
    std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.path(); });
    std::deque<v1::DeployRequest> requests(1);
    requests[0].mutable_manifest()->set_deploy(deploy_);
    requests[0].mutable_manifest()->mutable_entries()->Add(entries.begin(), entries.end());
    sent_.clear();
    const auto read = [&](v1::DeployRequest& request) {
      if (requests.empty()) return false;
      request = requests.front();
      requests.pop_front();
      return true;
    };
    const auto answer = [&](const v1::DeployResponse& response) {
      if (!response.has_needed()) return;
      PieceWriter out([&](const v1::DeployRequest& request, uint64_t /*covered*/) {
        requests.push_back(request);
        return absl::OkStatus();
      });
      for (const auto& file : response.needed().files()) {
        std::string rest = contents_[entries[file.entry()].digest()].substr(file.received());
        sent_.push_back(entries[file.entry()].path() + "=" + rest);
        const bool stays = !alter || alter(rest);
        EXPECT_OK(out.AddBytes(rest));
        EXPECT_OK(out.Flush());
        if (!stays) return;
      }
      requests.emplace_back().mutable_commit();
    };
    return agent::UpdateDeploy(store_, {read, answer});
  }

  // As a program that runs in the current version.
  Fd Occupy() const { return OpenFile(At("app/tree"), O_RDONLY).value(); }

  const agent::DeployStore store_{At("")};
  std::string deploy_ = "app";
  std::map<std::string, std::string> contents_;
  std::vector<std::string> sent_;
};

TEST_F(DeployUpdate, AsksOnlyForWhatDiffers) {
  ASSERT_OK(Apply({File("empty", ""), File("same", "1"), File("new", "2"), File("touched", "3")}));
  EXPECT_EQ(Read("app/tree/empty"), "");
  std::filesystem::last_write_time(Write("app/tree/touched", "4"), {});
  ASSERT_OK(Apply({File("empty", ""), File("same", "1"), File("new", "5"), File("touched", "3")}));
  EXPECT_THAT(sent_, ElementsAre("new=5", "touched=3"));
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
  EXPECT_THAT(ListFolder(At("app/versions")),
              ElementsAre(At("app/versions/1"), At("app/versions/1.record")));
}

TEST_F(DeployUpdate, ARunningProgramKeepsItsVersionAndLosesNothingThatItMakes) {
  ASSERT_OK(Apply({File("plugin", "old"), Folder("gone"), File("gone/data", "d")}));
  std::ofstream log(Write("app/tree/logs/open", ""));
  Write("app/tree/state", "early");
  std::optional<Fd> running = Occupy();
  ASSERT_OK(Apply({File("plugin", "new")}));
  ASSERT_OK(Apply({File("plugin", "newest"), File("taken", "deployed")}));
  EXPECT_EQ(Read("app/versions/1/plugin") + Read("app/versions/1/gone/data"), "oldd");
  EXPECT_FALSE(IsFolder(At("app/versions/2")));
  log << "written later" << std::flush;
  EXPECT_EQ(Read("app/tree/logs/open"), "written later");

  log.close();
  for (const char* path : {"logs/late", "gone/result", "state", "taken/inside", "new/deep/file"}) {
    Write(Path("app/versions/1") / path, "late");
  }
  running.reset();
  agent::RetireOldVersions(store_);
  for (const char* path :
       {"logs/late", "gone/result", "state", "taken.from-1/inside", "new/deep/file"}) {
    EXPECT_EQ(Read(Path("app/tree") / path), "late") << path;
  }
  EXPECT_EQ(Read("app/tree/plugin") + Read("app/tree/gone/data"), "newest<missing>");
  EXPECT_THAT(ListFolder(At("app/versions")),
              ElementsAre(At("app/versions/3"), At("app/versions/3.record")));
}

TEST_F(DeployUpdate, GoesBackIfAPowerCutCameBeforeTheFilesReachedTheDisk) {
  for (const bool is_damaged : {true, false}) {
    ASSERT_OK(RemoveTree(At("app")));
    ASSERT_OK(Apply({File("a", "old"), File("b", "old")}));
    std::optional<Fd> kept = Occupy();
    ASSERT_OK(Apply({File("a", "new"), File("b", "new"), File("c", "new")}));
    kept.reset();
    std::filesystem::create_symlink("an earlier boot", At("app/versions/2.unsynced"));
    const auto time = std::filesystem::last_write_time(At("app/tree/c"));
    if (is_damaged) std::filesystem::resize_file(At("app/tree/c"), 0);
    std::filesystem::last_write_time(At("app/tree/c"), time);
    Write("app/tree/log", "since the boot");

    agent::RetireOldVersions(store_);
    EXPECT_EQ(Read("app/tree/a") + Read("app/tree/b") + Read("app/tree/c"),
              is_damaged ? "oldold<missing>" : "newnewnew");
    EXPECT_EQ(Read("app/tree/log"), "since the boot");
    EXPECT_EQ(ListFolder(At("app/versions")).size(), 2);
  }
}

TEST_F(DeployUpdate, KeepsAFileThatAProgramChangedAndThatIsNoLongerDeployed) {
  ASSERT_OK(Apply({File("calibration", "factory")}));
  Write("app/tree/calibration", "measured here");
  ASSERT_OK(Apply({File("other", "")}));
  EXPECT_EQ(Read("app/tree/calibration"), "measured here");
}

TEST_F(DeployUpdate, MendsWhatWasRemovedByHand) {
  ASSERT_OK(Apply({File("a", "1")}));
  Write("app/tree/made", "kept");
  ASSERT_OK(RemoveTree(At("app/tree")));
  ASSERT_OK(Apply({File("a", "1")}));
  EXPECT_EQ(Read("app/tree/a") + Read("app/tree/made"), "1kept");
  ASSERT_OK(RemoveTree(At("app/versions")));
  ASSERT_OK(Apply({File("a", "1")}));
  EXPECT_EQ(Read("app/tree/a"), "1");
}

TEST_F(DeployUpdate, RefusesPathsThatLeaveTheDeploy) {
  for (const char* path : {"../x", "/x", "a/../../x", "", ".", "a//b"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Apply({Folder("a"), File(path, "x")}))) << path;
  }
  EXPECT_TRUE(absl::IsInvalidArgument(Apply({Link("out", At("")), File("out/x", "x")})));
  deploy_ = "..";
  EXPECT_TRUE(absl::IsInvalidArgument(Apply({})));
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
  EXPECT_THAT(Message(Apply({huge})), HasSubstr("the disk is full: the deploy needs 1.2 EB"));
}

TEST_F(DeployUpdate, RescuesNothingThroughALink) {
  ASSERT_OK(Apply({Folder("data")}));
  ASSERT_OK(MakeFolders(At("outside")));
  std::optional<Fd> running = Occupy();
  ASSERT_OK(Apply({Link("data", At("outside"))}));
  Write("app/versions/1/data/late", "kept");
  running.reset();
  agent::RetireOldVersions(store_);
  EXPECT_THAT(ListFolder(At("outside")), IsEmpty());
  EXPECT_EQ(Read("app/tree/data.from-1/late"), "kept");
}

// These bytes are format 1, which every release must read.
TEST_F(DeployUpdate, ReadsFormatOneAndRefusesNewer) {
  ASSERT_OK(MakeFolders(At("app/versions/1")));
  std::filesystem::create_symlink("versions/1", At("app/tree"));
  Write("app/versions/1.record",
        "\x08\x01\x12\x14\x0a\x10\x0a\x07"
        "bin/app"
        "\x10\x01\x1a\x01."
        "\x20\x40\x10\x07");
  const auto found = store_.FindProgram("app").value();
  ASSERT_EQ(found.matches_size(), 1);
  EXPECT_EQ(found.matches(0).entry().path(), "bin/app");
  EXPECT_EQ(found.matches(0).entry().origin(), ".");
  EXPECT_EQ(found.matches(0).folder(), At("app/tree"));

  Write("app/versions/1.record", "\x08\x02");
  EXPECT_THAT(Message(Apply({File("x", "x")})), HasSubstr("newer agent"));
  EXPECT_EQ(Read("app/versions/1.record"), "\x08\x02");
}

}  // namespace
}  // namespace jdbg::test
