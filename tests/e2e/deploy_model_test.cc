#include <fcntl.h>

#include <csignal>
#include <iostream>
#include <list>
#include <map>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/unix_socket.h"
#include "tests/support/separate_board.h"

namespace jdbg::test {
namespace {

// Its arguments are a name, and the shell lines to run before and after its gate opens. It holds an
// SQLite transaction open meanwhile, and loads a library only after it.
constexpr const char* kModelProgram = R"(
set -e
echo "program $id"
eval "$2"
sqlite3 -bail "$1.db" <<END
pragma synchronous = off;
pragma cache_size = 1;
create table if not exists t(pad);
begin;
insert into t select hex(randomblob(500)) from generate_series(1, 20);
.shell touch /tmp/$1.waits; until [ -e /tmp/$1.goes ]; do sleep 0.01; done
commit;
END
eval "$3"
. "$(dirname "$0")/library.sh"
)";

// Seeded rounds of deploys, runs, kills and clock steps, against a model of what programs made.
class DeployModel : public SeparateBoard {
 protected:
  using Files = std::map<std::string, std::string>;

  struct Run {
    std::string name;
    Subprocess process;
    Fd output;
    std::string expected_output;
    // What it will have made once it has passed its gate.
    Files later;
  };

  void SetUp() override {
    SeparateBoard::SetUp();
    Write("work/jdbg.toml", "[deploy]\npaths = ['program', 'library.sh', 'data']");
    EditProject();
  }

  bool OneIn(uint32_t count) { return random_() % count == 0; }
  Path Tree() const { return OnBoard("work/tree"); }

  void EditProject() {
    if (program_id_ == 0 || OneIn(2))
      WriteScript("work/program", absl::StrCat("id=", ++program_id_, kModelProgram));
    if (library_id_ == 0 || OneIn(2))
      Write("work/library.sh", absl::StrCat("echo library ", ++library_id_));
    Write("work/data/config", absl::StrCat(random_()));
    const Path extra = At(absl::StrCat("work/data/sent", random_() % 3, "/file"));
    if (IsFile(extra)) {
      ASSERT_OK(RemoveTree(extra.parent_path()));
    } else {
      Write(extra, absl::StrCat(random_()));
    }
  }

  // Returns a shell line, and applies it to `files`.
  std::string PlanWork(const std::string& owner, Files& files) {
    const auto pick = [&] {
      const std::vector<std::string> folders = {"", "data/", owner + "-spool/",
                                                "data/" + owner + "-clips/"};
      return absl::StrCat(folders[random_() % folders.size()], owner, random_() % 4, ".made");
    };
    std::string line = absl::StrCat("mkdir -p ", owner, "-spool data/", owner, "-clips");
    for (int step = 0; step < 4; ++step) {
      const std::string path = pick();
      const std::string other = pick();
      const std::string text = absl::StrCat(random_());
      const uint32_t kind = random_() % 5;
      if (kind == 0) {
        absl::StrAppend(&line, "; printf ", text, " >>", path);
        files[path] += text;
      } else if (kind == 1) {
        absl::StrAppend(&line, "; rm -f ", path);
        files.erase(path);
      } else if (kind == 2 && files.contains(path) && path != other) {
        absl::StrAppend(&line, "; mv ", path, " ", other);
        files[other] = files.extract(path).mapped();
      } else {
        absl::StrAppend(&line, "; printf ", text, " >", path,
                        kind == 3 ? "" : absl::StrCat(".new; mv ", path, ".new ", path));
        files[path] = text;
      }
    }
    return line;
  }

  // Returns once it waits at its gate. Root's starts outside jdbg, as a service does.
  Run StartProgram(const std::string& name) {
    for (const char* mark : {".waits", ".goes"}) RemoveTree(At("far/" + name + mark)).IgnoreError();
    const std::string before = PlanWork(name, made_[name]);
    Files later = made_[name];
    const std::string after = PlanWork(name, later);
    Command command =
        name == "root" ? BoardCommand(absl::StrCat("cd agent/deploys/work/tree && ./program root '",
                                                   before, "' '", after, "'"),
                                      true)
                       : JdbgCommand({"run", "program", "--grace", "1", "--", name, before, after});
    Pipe output = MakePipe().value();
    const Fd errors = OpenFile(At(name + ".errors"), O_WRONLY | O_CREAT | O_TRUNC).value();
    command.fds = {kNullFd, output.write.get(), errors.get()};
    Run run{name, Subprocess::Start(command).value(), std::move(output.read),
            absl::StrCat("program ", program_id_, "\n",
                         name == "root" ? "" : absl::StrCat("library ", library_id_, "\n")),
            later};
    EXPECT_TRUE(Eventually([&] { return IsFile(At("far/" + name + ".waits")); }))
        << Read(name + ".errors");
    ++runs_;
    return run;
  }

  void FinishProgram(Run& run) {
    Write("far/" + run.name + ".goes", "");
    EXPECT_TRUE(run.process.Wait().ok()) << Read(run.name + ".errors");
    EXPECT_THAT(ReadUpTo(run.output.get(), 100).value(),
                ::testing::StartsWith(run.expected_output));
    made_[run.name] = run.later;
    rows_[run.name] += 20;
  }

  pid_t AgentPid() const {
    const Fd connection =
        ConnectToSocket(ListFolder(At("far/agent/run")).at(0) / "socket").value_or(Fd());
    return PeerOf(connection).value_or(ucred{}).pid;
  }

  void DeployAndKill(bool kills_agent) {
    Command command = JdbgCommand({"deploy"});
    command.fds = {kNullFd, kNullFd, kNullFd};
    const pid_t agent = AgentPid();
    Subprocess client = Subprocess::Start(command).value();
    absl::SleepFor(absl::Microseconds(random_() % 60'000));
    client.Signal(SIGSTOP);
    if (kills_agent && agent > 0) kill(agent, SIGKILL);
    ++kills_;
  }

  // The machine's own clock is not this test's to set. Seen from after a step, all that is on the
  // disk has moved the other way.
  void StepClock() {
    const std::chrono::hours step(OneIn(2) ? 1000 : -1000);
    for (const Path& path : SampleTree(OnBoard("work"))) {
      std::error_code gone;
      if (S_ISREG(Lstat(path).st_mode))
        last_write_time(path, last_write_time(path, gone) + step, gone);
    }
    ++steps_;
  }

  void PlayRound() {
    std::list<Run> runs;
    if (OneIn(2)) {
      ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
      runs.push_back(StartProgram("root"));
    }
    for (const char* name : {"first", "second"}) {
      if (!OneIn(3)) runs.push_back(StartProgram(name));
      EditProject();
      if (OneIn(4)) StepClock();
      if (OneIn(4)) DeployAndKill(/*kills_agent=*/false);
      if (OneIn(2)) {
        ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
      }
    }
    if (OneIn(4)) {
      EditProject();
      DeployAndKill(/*kills_agent=*/true);
      // Its programs die with it, inside their transactions.
      std::erase_if(runs, [](Run& run) { return run.name != "root" && !run.process.Wait().ok(); });
    }
    for (Run& run : runs) FinishProgram(run);
  }

  void ExpectModel() {
    Files expected;
    for (auto [owner, files] : made_) expected.merge(files);
    Files found;
    for (const Path& path : SampleTree(Tree())) {
      const bool is_other =
          path.extension() == ".made" || absl::StrContains(path.native(), ".board-");
      if (is_other) found[path.lexically_relative(Tree())] = Read(path);
    }
    ASSERT_EQ(found, expected);
  }

  void Play(int rounds) {
    if (geteuid() != 0) GTEST_SKIP() << "SKIPPED: a program of root's needs root";
    ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      SCOPED_TRACE(round);
      PlayRound();
      ExpectModel();
    }
    ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
    for (const auto& [name, rows] : rows_) {
      EXPECT_THAT(Shell(absl::StrCat("sqlite3 ", (Tree() / name).string(),
                                     ".db 'pragma integrity_check; select count(*) from t'")),
                  Prints(absl::StrCat("ok\n", rows, "\n")));
    }
    EXPECT_THAT(
        Shell("diff -r -x '*.made' -x '*.db' -x '*-spool' -x '*-clips' -x .jdbg -x jdbg.toml . " +
              Tree().string()),
        Prints(""));
    std::cout << rounds << " rounds: " << runs_ << " runs, " << kills_ << " kills, " << steps_
              << " clock steps\n";
  }

  std::mt19937 random_{14};
  int program_id_ = 0;
  int library_id_ = 0;
  // By the name of the program.
  std::map<std::string, Files> made_;
  std::map<std::string, int> rows_;
  int runs_ = 0;
  int kills_ = 0;
  int steps_ = 0;
};

TEST_F(DeployModel, FilesAndBuildsAreRightAfter40Rounds) { Play(40); }
TEST_F(DeployModel, SlowFilesAndBuildsAreRightAfter500Rounds) { Play(500); }

}  // namespace

}  // namespace jdbg::test
