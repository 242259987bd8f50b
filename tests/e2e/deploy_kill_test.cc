// Kills the client or the agent at seeded moments of a deploy.

#include <fcntl.h>
#include <sys/file.h>

#include <csignal>
#include <iostream>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/local_agent.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

// Each path's permissions and content, or where it leads.
using Snapshot = std::map<std::string, std::string>;

class DeployKills : public Workspace {
 protected:
  static Snapshot Look(const Path& folder) {
    Snapshot snapshot;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      std::string& state = snapshot[entry.path().lexically_relative(folder)];
      if (entry.is_symlink()) {
        state = std::filesystem::read_symlink(entry);
      } else if (entry.is_regular_file()) {
        state = absl::StrCat(Lstat(entry.path()).st_mode, ReadFile(entry).value());
      }
    }
    return snapshot;
  }

  // Changes, adds and removes files, links and folders.
  void Edit(int round) {
    const std::vector<std::string> names = {"with space ", "it's \"quoted\" ", "-dash", "größe"};
    for (int i = 0; i < 12; ++i) {
      const Path path = At("work/app") / std::to_string(random_() % 8) /
                        absl::StrCat(names[random_() % names.size()], random_() % 6);
      const uint32_t kind = random_() % 5;
      ASSERT_OK(RemoveTree(path));
      ASSERT_OK(MakeFolders(kind == 0 ? path : path.parent_path()));
      if (kind == 1) {
        ASSERT_OK(ReplaceLink(path, absl::StrCat("nowhere", round)));
      }
      if (kind > 2) {
        ASSERT_OK(ReplaceFile(path, absl::StrCat(round), kind == 3 ? 0444 : 0755));
      }
    }
    const size_t at = random_() % (model_.size() - 300'000);
    for (size_t i = at; i < at + 300'000; ++i) model_[i] = static_cast<char>(random_());
    ASSERT_OK(ReplaceFile(At("work/app/model"), model_));
  }

  std::mt19937 random_{5};
  std::string model_ = std::string(2'000'000, 'm');
};

TEST_F(DeployKills, LeaveTheOldTreeOrTheNewOne) {
  for (int round = -20; round < 0; ++round) Edit(round);
  ASSERT_THAT(Jdbg({"deploy", "app"}), ExitsWith(0));
  Write(Deployed("made/by a program"), "precious");
  Snapshot before = Look(Deployed("app"));
  // It follows how long a deploy takes here, so that kills fall on both sides of the commit.
  absl::Duration window = absl::Milliseconds(100);
  std::map<bool, int> outcomes;
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    Edit(round);
    const Snapshot wanted = Look(At("work/app"));
    const auto agent = static_cast<pid_t>(ConnectLocally(home())->hello().pid());
    Command command = JdbgCommand({"deploy", "app"});
    command.fds = {kNullFd, kNullFd, kNullFd};
    Subprocess client = Subprocess::Start(command).value();
    absl::SleepFor(window * std::uniform_real_distribution<>(0.2, 1)(random_));
    // Left alone, the client would start another agent and finish.
    client.Signal(SIGSTOP);
    if (round % 2 == 0) kill(agent, SIGKILL);
    client.Signal(SIGKILL);
    client.Wait();
    ASSERT_OK(LockFile(home() / "local/deploys/default/lock", LOCK_EX).status());
    // With the agent gone, its guard completes what was begun.
    ASSERT_TRUE(
        Eventually([&] { return ReadLink(home() / "local/deploys/default/switching").empty(); }));

    const Snapshot now = Look(Deployed("app"));
    const bool is_new = now == wanted;
    ASSERT_TRUE(is_new || now == before);
    ASSERT_EQ(Read(Deployed("made/by a program")), "precious");
    ++outcomes[is_new];
    window *= is_new ? 0.9 : 1.07;
    // The next agent may finish a deploy that had wholly arrived.
    ConnectLocally(home());
    const Snapshot later = Look(Deployed("app"));
    ASSERT_TRUE(later == wanted || later == now);
    before = later;
  }
  std::cout << outcomes[false] << " kills left the old tree, " << outcomes[true] << " the new\n";
  EXPECT_GT(std::min(outcomes[false], outcomes[true]), 20);

  Edit(200);
  ASSERT_THAT(Jdbg({"deploy", "app"}), ExitsWith(0));
  EXPECT_TRUE(Look(Deployed("app")) == Look(At("work/app")));
  EXPECT_TRUE(Eventually([&] {
    return ListFolder(home() / "local/deploys/default/records").size() == 1 &&
           ListFolder(home() / "local/deploys/default/files").empty();
  }));
}

}  // namespace
}  // namespace jdbg::test
