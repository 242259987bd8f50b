#include "tests/unit/deploy_fixture.h"

namespace jdbg::test {
namespace {

// Which build a session gets, and what the tree shows meanwhile.
class DeployPins : public DeployFixture {
 protected:
  void DeployAll(const std::string& version) {
    ASSERT_OK(Apply({Program("app", version), File("data", version), File("lib.so", version)}));
  }
  agent::Deploy::PinHandle Queue() { return deploy().AddPin(done_.build(), "app").value(); }
  std::string Versions(const Path& folder) const {
    return Read(folder / "app") + Read(folder / "lib.so") + Read(folder / "data");
  }
};

TEST_F(DeployPins, AQueuedRunGetsTheBuildThatItAskedFor) {
  DeployAll("1");
  const auto first = Queue();
  DeployAll("2");
  EXPECT_THAT(notes(), HasSubstr("until the queued run of app ends"));
  const auto second = Queue();
  DeployAll("3");
  for (const auto& [pin, versions] : {std::pair{second, "222"}, {first, "111"}}) {
    EXPECT_EQ(deploy().Start(pin).value().folder, At("app/tree"));
    EXPECT_EQ(Versions("app/tree"), versions);
    deploy().RemovePin(pin);
  }
  EXPECT_EQ(Versions("app/tree"), "333");
  EXPECT_EQ(Names("app/records").size(), 1);
}

TEST_F(DeployPins, ARunningProgramKeepsItsCodeAndANewRunGetsTheNewBuild) {
  DeployAll("1");
  const auto first = Queue();
  ASSERT_OK(deploy().Start(first).status());
  Write("app/tree/state.db", "made");
  DeployAll("2");
  EXPECT_EQ(Versions("app/tree"), "111");

  const auto second = Queue();
  const agent::Deploy::Location location = deploy().Start(second).value();
  EXPECT_THAT(location.warnings,
              ElementsAre(HasSubstr("a relative path such as lib.so does not lead to this build")));
  EXPECT_EQ(Versions(location.folder) + Read(location.folder / "state.db"), "222made");
  EXPECT_EQ(Versions("app/tree"), "112");
  deploy().RemovePin(first);
  EXPECT_EQ(Versions("app/tree") + Versions(location.folder), "222222");

  Write(location.folder / "beside the program", "kept");
  deploy().RemovePin(second);
  EXPECT_THAT(Names(location.folder), ElementsAre("beside the program"));
  EXPECT_EQ(Read("app/tree/state.db"), "made");
}

TEST_F(DeployPins, NewDataArrivesAtOnceUnlessAnotherCheckoutSentIt) {
  header_.mutable_checkout()->set_id("ana");
  header_.mutable_checkout()->set_shares(true);
  header_.add_provenances()->set_origin(".");
  DeployAll("1");
  ASSERT_OK(deploy().Start(Queue()).status());
  ASSERT_OK(Apply({Program("app", "1"), File("data", "2"), File("lib.so", "1")}));
  EXPECT_EQ(Versions("app/tree"), "112");
  header_.mutable_checkout()->set_id("bob");
  ASSERT_OK(Apply({Program("app", "1"), File("data", "3"), File("lib.so", "1")}));
  EXPECT_EQ(Versions("app/tree"), "112");
}

TEST_F(DeployPins, ADelayedDeploySparesWhatAProgramHasBegunMeanwhile) {
  DeployAll("1");
  const auto pin = Queue();
  ASSERT_OK(deploy().Start(pin).status());
  const std::vector<Entry> next = {Program("app", "2"), File("data", "2"), File("lib.so", "2"),
                                   File("new", "sent")};
  ASSERT_OK(Apply(next));
  Write("app/tree/data-wal", "rows");
  Write("app/tree/new", "made");
  deploy().RemovePin(pin);
  EXPECT_EQ(Versions("app/tree") + Read("app/tree/new"), "221made");
  ASSERT_OK(Apply(next));
  EXPECT_THAT(notes(), HasSubstr("has not been replaced"));
  header_.set_is_forced(true);
  ASSERT_OK(Apply(next));
  EXPECT_EQ(Versions("app/tree") + Read("app/tree/new") + Read("app/tree/new.board-1") +
                Read("app/tree/data.board-1-wal"),
            "222sentmaderows");
}

TEST_F(DeployPins, ABuildThatIsGoneIsAnErrorAndNeverAnother) {
  DeployAll("1");
  const uint64_t old = done_.build();
  DeployAll("2");
  EXPECT_THAT(Message(deploy().AddPin(old, "app").status()), HasSubstr("was replaced or removed"));
}

TEST_F(DeployPins, ADebuggerMovesOnToItsCheckoutsNewBuild) {
  DeployAll("1");
  const auto pin = Queue();
  ASSERT_OK(deploy().Start(pin).status());
  DeployAll("2");
  EXPECT_EQ(deploy().Restart(pin).value().folder, At("app/tree"));
  EXPECT_EQ(Versions("app/tree"), "222");
}

}  // namespace

}  // namespace jdbg::test
