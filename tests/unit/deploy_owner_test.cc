#include "agent/files/deploy_removal.h"
#include "tests/unit/deploy_fixture.h"

namespace jdbg::test {
namespace {

class DeployOwners : public DeployFixture {
 protected:
  // Returns the name of the folder that it gets.
  std::string DeployAs(const std::string& id, const std::string& user) {
    header_.mutable_checkout()->set_id(id);
    header_.mutable_checkout()->set_user_id(user);
    header_.mutable_checkout()->set_user(user);
    const absl::Status status = Apply({Program("main", id), File("model", "the same")});
    return status.ok() ? done_.deploy() : Message(status);
  }
};

TEST_F(DeployOwners, EachCheckoutHasAFolderOfItsOwn) {
  EXPECT_EQ(DeployAs("a1", "ana"), "app");
  EXPECT_EQ(DeployAs("b1", "bob"), "app-b1");
  EXPECT_EQ(DeployAs("a1", "ana"), "app");
  EXPECT_EQ(Read("app/tree/main") + Read("app-b1/tree/main"), "a1b1");
}

TEST_F(DeployOwners, ANameIsSharedOnlyByThoseWhoChoseIt) {
  DeployAs("a1", "ana");
  header_.mutable_checkout()->set_shares(true);
  EXPECT_THAT(DeployAs("b1", "bob"), HasSubstr("the deploy app belongs to ana"));
  EXPECT_EQ(DeployAs("a2", "ana"), "app");
  EXPECT_EQ(DeployAs("b1", "bob"), "app");
  header_.mutable_checkout()->set_shares(false);
  EXPECT_EQ(DeployAs("c1", "cem"), "app-c1");
}

TEST_F(DeployOwners, ThrowawayCheckoutsDoNotPileUpAndLoseNoData) {
  header_.mutable_checkout()->set_is_temporary(true);
  DeployAs("0", "job");
  DeployAs("1", "job");
  Write("app-1/tree/result", "made");
  for (int job = 2; job < 30; ++job) DeployAs(std::to_string(job), "job");
  EXPECT_THAT(Names(""), ElementsAre("app", "app-1", "app-22", "app-23", "app-24", "app-25",
                                     "app-26", "app-27", "app-28", "app-29"));
  EXPECT_THAT(Names("app-1/tree"), ElementsAre("result"));
}

TEST_F(DeployOwners, RemovalSparesWhatIsInUseAndWhatProgramsMade) {
  DeployAs("a1", "ana");
  const auto pin = deploy().AddPin(done_.build(), "main").value();
  EXPECT_THAT(Message(agent::RemoveDeploy(deploy(), true).status()), HasSubstr("in use"));
  deploy().RemovePin(pin);
  Write("app/tree/model", "tuned on the board");
  Write("app/tree/log", "made");
  EXPECT_EQ(agent::ListDeploys(*store_).deploys(0).other_files(), 2);
  EXPECT_TRUE(agent::RemoveDeploy(deploy(), false).value().has_data_left());
  EXPECT_THAT(Names("app/tree"), ElementsAre("log", "model"));
  EXPECT_FALSE(agent::RemoveDeploy(deploy(), true).value().has_data_left());
  EXPECT_THAT(Names(""), IsEmpty());
}

}  // namespace

}  // namespace jdbg::test
