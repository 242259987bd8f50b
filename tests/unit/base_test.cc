#include <fcntl.h>

#include <csignal>

#include "base/cuda_toolkits.h"
#include "base/shell.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using Base = Sandbox;

TEST_F(Base, QuotedWordsSurviveARealShell) {
  for (const std::string word :
       {"", "a b", "it's", "\"", "$HOME `id`", "*", "a\nb", "é", "\\", "~", "a=b"}) {
    const auto result = RunAndCapture({.arguments = {"sh", "-c", "printf %s " + ShellQuote(word)}});
    EXPECT_EQ(result.value().output, word);
    EXPECT_THAT(ShellSplit(ShellQuote(word)).value(), ElementsAre(word));
  }
}

TEST_F(Base, SplitsACommandWithoutExpandingIt) {
  EXPECT_THAT(ShellSplit(R"( docker  exec "a \"b" c\ d $X '' )").value(),
              ElementsAre("docker", "exec", "a \"b", "c d", "$X", ""));
  EXPECT_THAT(Message(ShellSplit("env 'a").status()), HasSubstr("quote is not closed"));
}

TEST_F(Base, SplitsLinesHoweverTheyWereSaved) {
  EXPECT_THAT(SplitLines("\xEF\xBB\xBFone\r\n\r\nthree"), ElementsAre("one", "", "three"));
  EXPECT_THAT(SplitLines(""), IsEmpty());
}

TEST_F(Base, FormatsSizes) {
  EXPECT_EQ(FormatBytes(999), "999 B");
  EXPECT_EQ(FormatBytes(999'999), "1.0 MB");
  EXPECT_EQ(FormatBytes(UINT64_MAX), "18.4 EB");
}

TEST_F(Base, ChildInheritsNoStrayDescriptorOrIgnoredSignal) {
  const Fd stray(fcntl(STDIN_FILENO, F_DUPFD, 50));
  const auto previous = std::signal(SIGUSR1, SIG_IGN);
  const auto result = RunAndCapture({.arguments = {"sh", "-c", "ls /proc/$$/fd; kill -USR1 $$"}});
  std::signal(SIGUSR1, previous);
  EXPECT_EQ(result.value().output, "0\n1\n2\n");
  EXPECT_EQ(result->exit.Describe(), "was killed by SIGUSR1");
}

TEST_F(Base, SaysWhyAProgramDoesNotStart) {
  const auto why = [](const Path& program) {
    return Message(Subprocess::Start({.arguments = {program}}).status());
  };
  EXPECT_THAT(why("no-such-tool"), HasSubstr("not installed"));
  EXPECT_THAT(why(Write("plain", "text")), HasSubstr("chmod +x"));
  EXPECT_THAT(why(Write("foreign", "\177ELF", 0755)), HasSubstr("another CPU"));
  EXPECT_THAT(why(Write("windows", "#!/bin/sh\r\n", 0755)), HasSubstr("line ends"));
}

TEST_F(Base, GivesUpOnACommandAtItsTimeout) {
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      RunAndCapture({.arguments = {"sleep", "600"}}, absl::Milliseconds(50)).status()));
}

TEST_F(Base, PrefersTheDefaultToolkitThenTheNewest) {
  for (const char* version : {"9.0", "10.2", "12.6"})
    WriteScript(std::string("usr/local/cuda-") + version + "/bin/nvcc", "");
  std::filesystem::create_symlink("cuda-10.2", At("usr/local/cuda"));
  EXPECT_THAT(FindCudaTools("nvcc", "", At("")),
              ElementsAre(At("usr/local/cuda/bin/nvcc"), At("usr/local/cuda-12.6/bin/nvcc"),
                          At("usr/local/cuda-9.0/bin/nvcc")));
}

}  // namespace
}  // namespace jdbg::test
