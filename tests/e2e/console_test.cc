// `jdbg debug` as a person at a terminal uses it.

#include <csignal>

#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

constexpr const char* kPrompt = R"(\(jdbg\) )";
constexpr const char* kCtrlC = "\003";
constexpr const char* kCtrlD = "\004";
constexpr const char* kUp = "\033[A";
constexpr const char* kLeft = "\033[D";

class Console : public Workspace, public ::testing::WithParamInterface<NamedDebugger> {
 protected:
  // Returns at the prompt, stopped in main.
  Terminal Open(const Words& arguments = {}) {
    Words words = {"debug", Subject(), "--debugger", GetParam().path, "--ex", "start", "--"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    Terminal terminal(JdbgCommand(words));
    terminal.Expect("// start\n");
    terminal.Expect(kPrompt);
    return terminal;
  }

  static void Converse(Terminal& terminal, const std::string& keys, const std::string& answer) {
    terminal.Type(keys);
    terminal.Expect(answer);
    terminal.Expect(kPrompt);
  }
};

TEST_P(Console, EditsCompletesAndRemembers) {
  Terminal first = Open();
  Converse(first, std::string("print 1+3") + kLeft + "2\r", "= 24\n");
  Converse(first, "print arg\t\t", "argc +argv");
  Converse(first, "c\r", "= 1\n");
  Write("work/commands.gdb", "echo größe\\n");
  Converse(first, "source comm\t\r", "\ngröße\n");
  Converse(first, "echo é!\177\\n\r", "\né\n");
  Converse(first, "print siz\t(argc)\025print 77\r", "= 77\n");
  first.Type(kCtrlD);
  EXPECT_EQ(first.Wait().code, 0);
  EXPECT_TRUE(first.IsInLineMode());

  Terminal second = Open();
  Converse(second, std::string(kUp) + "\r", "= 77\n");
  Converse(second, "\0221+2\r", "= 24\n");
}

TEST_P(Console, EnterRepeatsAStep) {
  Terminal terminal = Open();
  Converse(terminal, "advance Square\r", "// square\n");
  Converse(terminal, "next\r", "// square returns\n");
  Converse(terminal, "\r", "\t}\n");
}

TEST_P(Console, CtrlCPausesTheProgramAndBreaksOffCommands) {
  Terminal terminal = Open({"wait"});
  terminal.Type("continue\r");
  const pid_t program = std::stoi(terminal.Expect(R"(waiting (\d+)\n)"));
  Converse(terminal, kCtrlC, "SIGINT");
  Converse(terminal, "backtrace\r", "Wait");

  terminal.Type("print 99");
  terminal.Expect("99");
  Converse(terminal, kCtrlC, "Quit");
  terminal.Type("while 1\recho spinning\\n\rend\r");
  terminal.Expect("\nspinning\n");
  terminal.Type(std::string(kCtrlC));
  terminal.Expect("Quit");

  terminal.Type("quit\r");
  EXPECT_EQ(terminal.Wait().code, 0);
  EXPECT_FALSE(IsAlive(program));
}

TEST_P(Console, TheProgramGetsTheKeyboardWhileItRuns) {
  Terminal terminal = Open({"echo"});
  terminal.Type("continue\r");
  terminal.Expect("listening");
  terminal.Type("tyop\177\177po\r");
  terminal.Expect("heard typo");
  Converse(terminal, kCtrlD, "exited normally");
  Converse(terminal, "run describe\r", "terminal=1 size=30x100");
}

TEST_P(Console, CommandsTypedAheadAreNotLostToTheProgram) {
  Terminal terminal = Open({"wait"});
  Converse(terminal, "break usleep\r", "Breakpoint");
  terminal.Type("ignore $bpnum 30\rcontinue\rprint 6*7\rprint 8*");
  terminal.Expect("= 42\n");
  Converse(terminal, "8\r", "= 64\n");
}

TEST_P(Console, PromptsForEachLineOfABlock) {
  Terminal terminal = Open();
  terminal.Type("if argc == 1\r");
  terminal.Expect("\n> ");
  Converse(terminal, "print 5\relse\rprint 6\rend\r", "= 5\n");
  terminal.Type("while 1\r");
  terminal.Expect("\n> ");
  Converse(terminal, kCtrlC, "Quit");
}

TEST_P(Console, BackgroundOutputKeepsTheLineBeingTyped) {
  Terminal terminal = Open({"wait"});
  terminal.Type("continue &\r");
  const pid_t program = std::stoi(terminal.Expect(R"(waiting (\d+)\n)"));
  terminal.Type("print 12");
  terminal.Expect("print 12");
  kill(program, SIGUSR1);
  terminal.Expect("SIGUSR1");
  terminal.Expect(R"(\(jdbg\) print 12)");
  Converse(terminal, "3\r", "= 123\n");
}

TEST_P(Console, EndsAtThePromptWhenTheDebuggerDies) {
  Terminal terminal = Open();
  terminal.Type("info inferiors\r");
  const pid_t program = std::stoi(terminal.Expect(R"(process (\d+) )"));
  terminal.Expect(kPrompt);
  kill(ParentOf(program), SIGKILL);
  terminal.Expect("gdb was killed by SIGKILL");
  EXPECT_EQ(terminal.Wait().code, 125);
  EXPECT_TRUE(terminal.IsInLineMode());
}

TEST_P(Console, UsesColourUnlessToldNotTo) {
  EXPECT_THAT(Open().raw_output(), HasSubstr("\033[36mnullptr\033[0m"));
  environment_["NO_COLOR"] = "1";
  EXPECT_THAT(Open().raw_output(), Not(ContainsRegex("\033\\[[0-9]+m")));
}

INSTANTIATE_TEST_SUITE_P(On, Console, ::testing::ValuesIn(AllDebuggers()));

}  // namespace
}  // namespace jdbg::test
