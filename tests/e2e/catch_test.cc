// What `jdbg run` makes of a program that fails. tests/gpu/faults.sh does this with a real driver.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/made_up_board.h"
#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

class Catching : public RecordedFaults {
 protected:
  // Plays the driver, with a dump that a real one wrote.
  Path WriteDriver(const std::string& dump, const std::string& script) {
    return WriteScript("app",
                       absl::StrCat("dump() { cp ", (folder_ / UnpackDump(dump)).string(),
                                    R"sh( "${CUDA_COREDUMP_FILE%.%p}.$$"; })sh", "\n", script));
  }

  // Builds tests/crasher, and deploys it stripped.
  void DeployCrasher() {
    folder_ = At("crasher");
    std::filesystem::copy(SourcePath("tests/crasher"), folder_);
    ASSERT_THAT(Shell("jdbg build && mkdir .out && cp .jdbg/build/*/{crashing,libcrasher.so} .out "
                      "&& strip .out/* && "
                      "jdbg deploy .out/*"),
                ExitsWith(0));
  }

  // As a colleague would open it: with no state, no source and no nvdisasm.
  Result Elsewhere(const Words& arguments) const {
    Command command = JdbgCommand(arguments);
    (*command.environment)["JDBG_HOME"] = At("colleague");
    (*command.environment)["JDBG_NVDISASM"] = "none";
    command.folder = Write("empty/.keep", "").parent_path();
    return RunCommand(command);
  }

  const Path bundle_ = At("the bundle.jdbg");
};

TEST_F(Catching, AGpuFaultIsNoPassAndLeavesOneBundle) {
  const Path app = WriteDriver("one_thread_write.debug",
                               "echo working; echo $CUDA_COREDUMP_GENERATION_FLAGS; dump; exit 0");
  const Result result =
      Jdbg({"run", app, "--bundle", bundle_, "--source-root", SourcePath("tests/data/faults")});
  EXPECT_THAT(result, ExitsWith(123, "working\nskip_global_memory,skip_constbank_memory\n"));
  const std::string explanation =
      "GPU fault: illegal address.*> +5 . +out.slot.*Thread +block .5,0,0., thread .77,0,0.";
  EXPECT_THAT(result.err, ContainsRegex(explanation + ".*saved .*the bundle.jdbg"));
  EXPECT_THAT(Shell("tar -tf '" + bundle_.string() + "'; tar -xOf '" + bundle_.string() +
                    "' output.txt | head -1"),
              Prints("bundle.json\noutput.txt\nkernel.log\ngpu.nvcudmp.zst\nworking\n"));

  EXPECT_THAT(Elsewhere({"explain", bundle_}),
              Prints(ContainsRegex(explanation + ".*exited with code 0")));
  EXPECT_THAT(Elsewhere({"debug", "--core", bundle_, "--batch", "--ex", "print threadIdx.x", "--ex",
                         "print n"}),
              Prints(ContainsRegex("[$]1 = 77\n[$]2 = 2048\n")));
  // The board keeps the dump too, for a run whose client has gone.
  const std::vector<Path> kept = ListFolder(home() / "local/dumps");
  ASSERT_EQ(kept.size(), 3);
  EXPECT_EQ(kept[1].extension(), ".evidence");
  EXPECT_THAT(ListFolder(kept[0]), IsEmpty());
  EXPECT_EQ(Explain(":" + kept[2].string()).fault().thread().x(), 77);
}

TEST_F(Catching, ADumpThatIsCutShortIsStillAFault) {
  const Result result = Jdbg({"run", WriteDriver("cut_short", "dump")});
  EXPECT_EQ(result.code, 123);
  EXPECT_THAT(result.err, HasSubstr("cut short"));
  EXPECT_EQ(ListFolder(home() / "crashes").size(), 1);
}

TEST_F(Catching, LeavesAloneWhatTheUserHasChosen) {
  const Path app = WriteScript(
      "app", "echo ${CUDA_COREDUMP_FILE:-none} ${CUDA_COREDUMP_GENERATION_FLAGS:-all}; exit 7");
  EXPECT_THAT(Jdbg({"run", app, "--dump", "off"}), ExitsWith(7, "none all\n"));
  EXPECT_THAT(Jdbg({"run", app, "--env", "CUDA_COREDUMP_FILE=mine"}), ExitsWith(7, "mine all\n"));
  EXPECT_THAT(Jdbg({"run", app, "--dump", "full"}), ExitsWith(7, HasSubstr("%p all\n")));
  EXPECT_FALSE(IsFolder(home() / "crashes"));
}

TEST_F(Catching, ATimeoutShowsWhereTheKernelHangs) {
  const Path app = WriteDriver(
      "spin_forever.lineinfo",
      R"(pipe=${CUDA_COREDUMP_PIPE%.%p}.$$; mkfifo "$pipe"; head -c1 <>"$pipe" >/dev/null; dump)");
  const Result result = Jdbg({"run", "--timeout", "1", app});
  EXPECT_EQ(result.code, 124);
  EXPECT_THAT(
      result.err,
      ContainsRegex(
          "timeout of 1s.*384 at a barrier.*spin_forever.cu:5.*128 in .*spin_forever.cu:3"));
}

TEST_F(Catching, ATimeoutOrSigquitShowsWhereTheCpuHangs) {
  const std::string hang = "threads stand.*Wait[^\n]* at [^\n]*subject.cc";
  EXPECT_THAT(Jdbg({"run", "--timeout", "1", Subject(), "--", "wait"}).err, ContainsRegex(hang));
  Terminal client(JdbgCommand({"run", "--no-tty", Subject(), "--", "wait"}));
  client.Expect("waiting");
  client.Type("\034");
  client.Expect("(?s)" + hang);
  EXPECT_EQ(client.Wait().code, 128 + SIGTERM);
}

TEST_F(Catching, ACrashInAStrippedLibraryGetsTheHostsLines) {
  DeployCrasher();
  const std::string backtrace =
      "> +15 . +.place = value.*#0 +[^\n]*Store[^\n]*crasher.cc:15, inlined\n +#1 +Crash at "
      "[^\n]*crasher.cc:45\n";
  for (const char* how : {"null", "thread"}) {
    const Result result = Jdbg({"run", "crashing", "--bundle", bundle_, "--", how});
    EXPECT_EQ(result.code, 128 + SIGSEGV);
    EXPECT_THAT(result.err,
                ContainsRegex("CPU crash: SIGSEGV, a bad access at address 0x10\n.*null pointer.*" +
                              backtrace));
    EXPECT_THAT(result.err, Not(HasSubstr("changed after")));
  }
  EXPECT_THAT(Elsewhere({"explain", bundle_}), Prints(ContainsRegex(backtrace)));
  EXPECT_THAT(Jdbg({"run", "crashing", "--", "handled"}).err,
              ContainsRegex("address 0x10.*Crash at.*main at"));
  EXPECT_THAT(Jdbg({"run", "crashing", "--", "abort"}).err,
              ContainsRegex("SIGABRT.*> +37 . .*std::abort"));
  EXPECT_EQ(Jdbg({"run", "crashing", "--", "outrun"}).code, 128 + SIGSEGV);

  // The store has that build, whatever happens to the project.
  ASSERT_THAT(Shell("rm -r .jdbg; touch -d tomorrow crasher.cc; cd /; jdbg run crashing 2>&1"),
              ExitsWith(128 + SIGSEGV, ContainsRegex("crasher.cc:15.*changed after the build")));
}

TEST_F(Catching, ACrashsBundleOpensInTheDebugger) {
  folder_ = At("crasher");
  std::filesystem::copy(SourcePath("tests/crasher"), folder_);
  ASSERT_THAT(Jdbg({"deploy"}), ExitsWith(0));
  ASSERT_THAT(Jdbg({"run", "crashing", "--bundle", bundle_, "--", "thread"}),
              ExitsWith(128 + SIGSEGV));
  EXPECT_THAT(Batch({"--core", bundle_, "--debugger", "gdb"}, {"print value", "up", "print how"}),
              Prints(ContainsRegex("[$]1 = 42\n.*[$]2 = 0x[0-9a-f]+ \"null\"")));
}

TEST_F(Catching, NamesManagedMemoryOnAJetson) {
  DeployCrasher();
  MadeUpBoard(board_root()).Boot(GenerationNamed("TX2"));
  Write("crasher/nvmap", "");
  const Result result =
      Jdbg({"run", "crashing", "--cwd", folder_, "--bundle", bundle_, "--", "managed"});
  EXPECT_THAT(result.err,
              HasSubstr("Likely cause: the CPU touched managed memory while a kernel ran"));
  const v1::RunRecord run = Explain(bundle_).run();
  EXPECT_EQ(run.identity().module(), "Jetson TX2");
  EXPECT_EQ(run.telemetry().power_mode(), "LOW");
}

TEST_F(Catching, TheKernelsLogMayBeTheOnlyTrace) {
  const Path log = Write("board/dev/kmsg", "3,1,100,-;nvgpu: 17000000.gv11b an old mmu fault\n");
  const auto logging = [&](const std::string& message) {
    return Jdbg({"run", ":/bin/sh", "--bundle", bundle_, "--", "-c",
                 "echo \"6,2,1500000,-;$0\" >>" + log.string(), message});
  };
  const auto card_logs = [&](const std::string& xid) {
    return Jdbg(
        {"run", ":/bin/sh", "--", "-c",
         "echo \"4,3,7,-;NVRM: Xid (PCI:0000:01:00): $0, pid=$$, name=sh\" >>" + log.string(),
         xid});
  };
  EXPECT_EQ(card_logs("31").code, 123);
  EXPECT_EQ(card_logs("13").code, 123);
  EXPECT_EQ(card_logs("45").code, 0);
  EXPECT_THAT(logging("usb 1-2: new device"), ExitsWith(0));
  EXPECT_THAT(logging("NVRM: Xid (PCI:0000:01:00): 31, pid=1, name=another, MMU Fault"),
              ExitsWith(0));
  const Result result = logging(
      "nvgpu: 17000000.gv11b gv11b_fb_print_fault_info:710 [ERR] [MMU FAULT] fault addr: 0x0");
  EXPECT_EQ(result.code, 123);
  EXPECT_THAT(result.err, AllOf(HasSubstr("[    1.500000] nvgpu"), Not(HasSubstr("an old"))));
  EXPECT_THAT(Shell("tar -xOf '" + bundle_.string() + "' kernel.log"),
              Prints(ContainsRegex("^[^\n]*MMU FAULT[^\n]*\n$")));
}

TEST_F(Catching, ShowsProgressWhileALargeDumpIsWritten) {
  const Result result = Jdbg({"run", WriteDriver("one_thread_write.debug", R"(
      for i in $(seq 30); do echo more >>"${CUDA_COREDUMP_FILE%.%p}.$$"; sleep 0.1; done; dump)")});
  EXPECT_THAT(result.err, ContainsRegex("writing a dump of the GPU: [0-9]+ B so far.*GPU fault"));
}

}  // namespace
}  // namespace jdbg::test
