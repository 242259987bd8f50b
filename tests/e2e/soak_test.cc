// Many sessions, with seeded kills of each part. `./dev soak` runs a thousand.

#include <fcntl.h>

#include <csignal>
#include <iostream>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "tests/support/serviced_board.h"
#include "tests/support/terminal.h"

namespace jdbg::test {
namespace {

class Soak : public ServicedBoard {
 protected:
  void SetUp() override {
    environment_["TMPDIR"] = Write("temp/.keep", "").parent_path();
    Boot("Orin");
    ASSERT_THAT(Jdbg({"target", "add", "far", "--no-root", "--agent-home", At("agent"), "--via",
                      BuildPath("tests/slow_link").string() + " 1 1000 " + At("count").string()}),
                ExitsWith(0));
  }

  // A victim is found by its command line. After a rename there, the soak would kill nothing.
  void ExpectToFind(const Words& victims) {
    Terminal session(JdbgCommand({"debug", ":/bin/sleep", "--batch", "--ex", "run", "--", "0600"}));
    for (const std::string& victim : victims) {
      EXPECT_TRUE(Eventually([&] { return Find(victim) != 0; })) << "no process has " << victim;
    }
    kill(session.pid(), SIGTERM);
    session.Wait();
  }

  // Of this test's processes, by their command lines.
  std::map<pid_t, std::string> Processes() const {
    std::map<pid_t, std::string> found;
    for (const Path& process : ListFolder("/proc")) {
      const pid_t pid = std::atoi(process.filename().c_str());
      if (pid == 0 || !absl::StrContains(ReadFile(process / "environ").value_or(""),
                                         "JDBG_HOME=" + home().string()))
        continue;
      found[pid] = absl::StrReplaceAll(ReadFile(process / "cmdline").value_or(""),
                                       {{std::string(1, '\0'), " "}});
    }
    return found;
  }

  pid_t Find(const std::string& part) const {
    for (const auto& [pid, command] : Processes()) {
      if (absl::StrContains(command, part)) return pid;
    }
    return 0;
  }

  // One session, in which the process that has `victim` in its command is killed at some point.
  void Round(const std::string& victim) {
    const bool debugs = random_() % 3 == 0;
    Command command = JdbgCommand({debugs ? "debug" : "run", "--clocks", "pin", "--power-mode",
                                   "MAXN", "--grace", victim.empty() ? "30" : "1", ":/bin/sleep"});
    if (debugs) command.arguments.insert(command.arguments.end(), {"--batch", "--ex", "run"});
    command.arguments.insert(command.arguments.end(), {"--", "0.05"});
    const Fd errors = OpenFile(At("errors"), O_WRONLY | O_CREAT | O_TRUNC).value();
    command.fds = {kNullFd, kNullFd, errors.get()};
    Subprocess client = Subprocess::Start(command).value();
    absl::SleepFor(absl::Milliseconds(random_() % (debugs ? 300 : 130)));
    const pid_t pid = victim.empty() ? 0 : Find(victim);
    if (pid != 0) kill(pid, SIGKILL);
    // As systemd would.
    if (victim == kService) StartService();
    kills_[victim] += pid != 0 ? 1 : 0;
    const std::optional<ExitStatus> exit = client.WaitFor(absl::Minutes(1));
    ASSERT_TRUE(exit) << "jdbg hangs after a kill of " << victim;
    // What an earlier kill left may still take the board away.
    EXPECT_TRUE(exit->ok() || pid != 0 || has_killed_agents_) << Read("errors");
  }

  void Rounds(int count, const Words& victims) {
    for (int i = 0; i < count && !HasFatalFailure(); ++i)
      Round(victims[random_() % victims.size()]);
    std::cout << "kills so far: " << ::testing::PrintToString(kills_) << "\n";
    ExpectNothingLeft();
  }

  void ExpectNothingLeft() {
    EXPECT_TRUE(Eventually([&] { return Processes().size() <= 2; }))
        << ::testing::PrintToString(Processes());
    ASSERT_THAT(Jdbg({"run", "--clocks", "pin", ":/bin/true"}), ExitsWith(0));
    EXPECT_TRUE(Eventually([&] {
      return Processes().size() == 2 && Jdbg({"session", "list"}).out.empty();
    }));
    EXPECT_EQ(board_.State(), before_);
    EXPECT_THAT(Shell("cd ..; find temp agent/dumps/.running board/var/lib/jdbg -mindepth 1"),
                Prints("temp/.keep\n"));
  }

  // Descriptors of `serve` and the service, once they are steady. It prints their memory.
  size_t Measure(const char* when) const {
    absl::SleepFor(absl::Milliseconds(300));
    size_t descriptors = 0;
    std::cout << when << ":";
    for (const auto& [pid, command] : Processes()) {
      descriptors += ListFolder(absl::StrCat("/proc/", pid, "/fd")).size();
      std::cout << (absl::StrContains(command, kService) ? " service" : " serve")
                << Shell(absl::StrCat("awk '/^VmRSS/ { printf \" %d kB,\", $2 }' /proc/", pid,
                                      "/status"))
                       .out;
    }
    std::cout << " " << descriptors << " descriptors" << std::endl;
    return descriptors;
  }

  static constexpr const char* kService = "jdbg-agent board";
  std::mt19937 random_{1};
  std::map<std::string, int> kills_;
  bool has_killed_agents_ = false;
};

int RoundsWanted() {
  return GetEnv("JDBG_SOAK_ROUNDS").empty() ? 40 : std::stoi(GetEnv("JDBG_SOAK_ROUNDS"));
}

Words PartsOfASession() {
  return {"", "bin/jdbg ", "slow_link", "jdbg-agent stdio", "exe keep", "gdb ", "/bin/sleep 0"};
}

TEST_F(Soak, NoKillInASessionLeavesAChangeAProcessADescriptorOrAFile) {
  ExpectToFind(PartsOfASession());
  Rounds(RoundsWanted() / 5, PartsOfASession());
  const size_t descriptors = Measure("at first");
  Rounds(RoundsWanted() * 2 / 5, PartsOfASession());
  // gRPC keeps a few for the most calls that it has had at once.
  EXPECT_LE(Measure("after three times as many"), descriptors + 4);
  EXPECT_GT(kills_["bin/jdbg "] + kills_["slow_link"] + kills_["jdbg-agent stdio"], 0);
}

// After each of its kills, the root service waits some seconds for sessions to end.
TEST_F(Soak, SlowNorDoesAKillOfTheAgents) {
  has_killed_agents_ = true;
  Words victims = PartsOfASession();
  victims.insert(victims.end(), {"jdbg-agent serve", "jdbg-agent serve", kService});
  ExpectToFind(victims);
  Rounds(RoundsWanted() * 2 / 5, victims);
  EXPECT_GT(kills_["jdbg-agent serve"] + kills_[kService], 0);
}

}  // namespace
}  // namespace jdbg::test
