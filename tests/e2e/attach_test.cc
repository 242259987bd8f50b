// Programs that jdbg does not start itself: running ones, those in containers, and launchers'
// children.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Running : public Workspace {
 protected:
  // Under a name that no other test's process has.
  void StartProgram() {
    name_ = At("").parent_path().filename();
    std::filesystem::copy_file(Subject(), At(name_));
    program_.emplace(Command{.arguments = {At(name_), "wait"}});
    program_->Expect("waiting");
    pid_ = std::to_string(program_->pid());
  }

  void ExpectLivesOn() {
    EXPECT_TRUE(Eventually([&] {
      const std::string status = Read("/proc/" + pid_ + "/status");
      return status.find("TracerPid:\t0") != std::string::npos &&
             status.find("State:\tS") != std::string::npos;
    }));
    // A breakpoint left behind would have ended it by now.
    EXPECT_THAT(Shell("sleep 0.3; grep -c 'State:.[SR]' /proc/" + pid_ + "/status"), Prints("1\n"));
  }

  std::string name_;
  std::string pid_;
  std::optional<Terminal> program_;
};

class Attaching : public Running, public ::testing::WithParamInterface<NamedDebugger> {
 protected:
  Words Attach(const std::string& what, const Words& more) const {
    Words words = {"attach", what, "--debugger", GetParam().path};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
};

TEST_P(Attaching, ByNameStopsAtABreakpointAndLeavesTheProcessRunning) {
  StartProgram();
  const Result session =
      Jdbg(Attach(name_, {"--batch", "--ex", "break Tick", "--ex", "continue", "--ex", "run"}));
  EXPECT_THAT(session, ExitsWith(1, ContainsRegex("Breakpoint 1, .*void Tick")));
  EXPECT_THAT(session.err, AllOf(HasSubstr("not using the GPU"), HasSubstr("Use `continue`")));
  ExpectLivesOn();
}

TEST_P(Attaching, CtrlCPausesAndEveryKindOfEndDetaches) {
  StartProgram();
  for (const int signal : {SIGTERM, SIGKILL}) {
    Terminal client(JdbgCommand(Attach(pid_, {"--grace", "1", "--ex", "continue"})));
    client.Expect("Continuing");
    EXPECT_THAT(Jdbg({"attach", pid_}), FailsWith({"traces it already"}));
    client.Type("\003");
    client.Expect(R"((?s)SIGINT.*\(jdbg\) )");
    client.Type("break Tick if 0\rcontinue\r");
    client.Expect("Continuing");
    kill(client.pid(), signal);
    client.Wait();
    ExpectLivesOn();
  }
}

TEST_P(Attaching, FollowsALauncherToItsChildAfterASetupScript) {
  const Path setup = Write("ros/setup.bash", "[[ $# = 0 ]] && export ROBOT=\"$COLOUR 'one'\"");
  const Path launcher = WriteScript(
      "launch", "/bin/true; (" + Subject().string() + " show '$ROBOT' \"$1\"); sleep 600");
  const Result session = Batch({":" + launcher.string(), "--debugger", GetParam().path, "--child",
                                "subject", "--setup", setup, "--env", "COLOUR=red", "--", "a b"},
                               {"break Show", "run", "print *words", "continue"});
  EXPECT_THAT(session,
              Prints(ContainsRegex("[$]1 = [^\n]*\"[$]ROBOT\".*\\[red 'one'\\]\n\\[a b\\]\n")));
}

TEST_P(Attaching, TheProcessSurvivesTheEndOfASessionInsideACall) {
  // Each call goes on until there is a file `go`.
  Write("work/service.c", R"(#include <signal.h>
#include <stdio.h>
#include <unistd.h>
void inner() {}
int call() { inner(); puts("called"); fflush(stdout); while (access("go", F_OK)) usleep(20000); return 1; }
int main(int count, char** words) { if (count > 1) sigblock(-1); puts("waiting"); fflush(stdout); for (;;) usleep(20000); })");
  ASSERT_THAT(Shell("gcc -g -w service.c -o service"), ExitsWith(0));
  for (const bool stops_inside : {false, true}) {
    for (const Words& arguments : {Words{"./service"}, {"./service", "with signals blocked"}}) {
      SCOPED_TRACE(absl::StrCat(stops_inside, " ", arguments.back()));
      ASSERT_OK(RemoveTree(At("work/go")));
      program_.emplace(Command{.arguments = arguments, .folder = folder_});
      program_->Expect("waiting");
      pid_ = std::to_string(program_->pid());
      Terminal client(
          JdbgCommand(Attach(pid_, {"--grace", "1", "--ex", stops_inside ? "break inner" : "echo",
                                    "--ex", "print call()"})));
      if (stops_inside) {
        client.Expect(R"((?s)abandoned.*\(jdbg\) )");
        client.Type("detach\r");
        client.Expect("would crash");
        client.Type("quit\r");
      } else {
        program_->Expect("called");
        kill(client.pid(), SIGKILL);
      }
      client.Wait();
      ExpectLivesOn();
      Write("work/go", "");
      ExpectLivesOn();
    }
  }
}

TEST_P(Attaching, UsesTheLibraryThatWasLoadedAndNotItsSuccessor) {
  Write("work/main.c",
        "#include <stdio.h>\nvoid tick(int);\nint main() { puts(\"waiting\"); fflush(stdout); for "
        "(;;) tick(7); }");
  const auto deploy = [&](const std::string& source) {
    Write("work/tick.c", "#include <unistd.h>\n" + source);
    ASSERT_THAT(Shell("gcc -gdwarf-4 -shared -fPIC tick.c -o libtick.so && gcc -gdwarf-4 main.c "
                      "-L. -ltick -Wl,-rpath,'$ORIGIN' -o app && jdbg deploy app libtick.so"),
                ExitsWith(0));
  };
  deploy("void tick(int loaded) { usleep(20000); }");
  program_.emplace(Command{.arguments = {Deployed("app")}});
  program_->Expect("waiting");
  pid_ = std::to_string(program_->pid());
  deploy("int pad(int n) { return n * n * n; }\nvoid tick(int successor) { usleep(20000); }");
  EXPECT_THAT(Jdbg(Attach(pid_, {"--batch", "--ex", "break tick", "--ex", "continue"})),
              Prints(HasSubstr("tick (loaded=7)")));
  ExpectLivesOn();
  ASSERT_OK(RemoveTree(home() / "symbols"));
  const Result without = Jdbg(Attach(pid_, {"--batch", "--ex", "backtrace"}));
  EXPECT_THAT(without, Prints(AllOf(HasSubstr("nanosleep"), Not(HasSubstr("successor")))));
  EXPECT_THAT(without.err, HasSubstr("libtick.so has been replaced"));
}

INSTANTIATE_TEST_SUITE_P(With, Attaching, ::testing::ValuesIn(AllDebuggers()));

TEST_F(Running, PsListsItAndANameMustBeOneProcess) {
  StartProgram();
  EXPECT_THAT(Jdbg({"ps", name_ + " wait"}), Prints(ContainsRegex(pid_ + " .* no +/[^\n]* wait")));
  EXPECT_THAT(Jdbg({"ps", name_, "--gpu", "--json"}), Prints(Not(HasSubstr(pid_))));
  EXPECT_THAT(Jdbg({"attach", "no such name"}),
              FailsWith({"no process 'no such name'", "jdbg ps"}));
  Terminal twin(Command{.arguments = {At(name_), "wait"}});
  twin.Expect("waiting");
  EXPECT_THAT(Jdbg({"attach", name_}), FailsWith({"2 processes", pid_}));
}

TEST_F(Running, AProgramUnderJdbgRunCanBeAttachedTo) {
  Terminal run(JdbgCommand({"run", Subject(), "--", "wait"}));
  EXPECT_THAT(Jdbg({"attach", run.Expect(R"(waiting (\d+)\n)"), "--batch", "--ex", "backtrace"}),
              Prints(HasSubstr("in main")));
  kill(run.pid(), SIGTERM);
  run.Wait();
}

TEST_F(Running, ARefusalHasItsCauseAndAFailingExitCode) {
  Terminal other(JdbgCommand({"debug", Subject(), "--ex", "run wait"}));
  EXPECT_THAT(Jdbg({"attach", other.Expect(R"(waiting (\d+)\n)")}),
              FailsWith({"traces it already"}));
  kill(other.pid(), SIGTERM);
  other.Wait();

  // The debugger itself fails, as under a container's filter of system calls.
  StartProgram();
  const Path misled = WriteScript(
      "gdb", R"(exec gdb $([ "$1" = --version ] && echo "$1" || echo --nx -q -i=mi2 -p 4194303))");
  EXPECT_THAT(Jdbg({"attach", pid_, "--debugger", misled, "--batch"}),
              FailsWith({"could not attach: ptrace: No such process"}));
}

TEST_F(Running, AProcessInAContainerHasThatContainersFiles) {
  ASSERT_THAT(
      Shell("mkdir ../box && cd ../box && cp --parents -L /bin/sh $(ldd /bin/sh | grep -o '/[^ "
            "]*') . && "
            "mkdir only_here && mv lib/*/libc.so.6 only_here && cp $(command -v sleep) bin/nap"),
      ExitsWith(0));
  Words enter = {"unshare", "--root", At("box"), "/bin/sh", "-c", "echo inside; exec nap 600"};
  if (geteuid() != 0) enter.insert(enter.begin() + 1, "--map-root-user");
  Terminal inside(Command{
      .arguments = enter,
      .environment = Environment{{"PATH", "/bin:/usr/bin"}, {"LD_LIBRARY_PATH", "/only_here"}}});
  inside.Expect("inside");
  const std::string pid = std::to_string(inside.pid());
  ASSERT_TRUE(Eventually(
      [&] { return Read("/proc/" + pid + "/stat").find("(nap) S") != std::string::npos; }));
  EXPECT_THAT(Jdbg({"ps", "nap 600"}), Prints(ContainsRegex(pid + " [^\n]*container")));
  EXPECT_THAT(Jdbg({"attach", pid, "--batch", "--ex", "info sharedlibrary"}),
              Prints(ContainsRegex("nanosleep.*Yes [^\n]*/root/only_here/libc.so.6")));
}

TEST_F(Running, ALauncherThatNeverStartsTheChildIsSaidSo) {
  const Path launcher = WriteScript("launch", "/bin/true; /bin/echo over");
  const Result result = Batch({":" + launcher.string(), "--child", "tracker"}, {"run"});
  EXPECT_THAT(result, ExitsWith(125, "over\n"));
  EXPECT_THAT(result.err, ContainsRegex("ended without starting tracker.*echo, launch, true"));

  Terminal waiting(JdbgCommand({"debug", Subject(), "--child", "tracker", "--", "wait"}));
  const pid_t pid = std::stoi(waiting.Expect(R"(waiting (\d+)\n)"));
  waiting.Type("\003");
  EXPECT_EQ(waiting.Wait().code, 128 + SIGINT);
  EXPECT_FALSE(IsAlive(pid));
}

TEST_F(Running, ASetupScriptServesRunAndALaunchAndSaysWhyItFails) {
  const Path setup = Write("env.sh", "echo sourcing; export ROBOT=$'two\\nlines'");
  Write("work/jdbg.toml",
        absl::StrCat("[launch.node]\nprogram = ':", Subject().string(),
                     "'\nargs = ['show', '$ROBOT']\nsetup = ['", setup.string(), "']"));
  EXPECT_THAT(Jdbg({"run", "node"}), Prints("[two\nlines]\n"));
  EXPECT_THAT(Jdbg({"run", "node", "--setup", "/missing.sh"}),
              FailsWith({"No such file", "the set-up script /missing.sh exited with code 1"}));
}

}  // namespace
}  // namespace jdbg::test
