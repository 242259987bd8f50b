#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "tests/support/recorded_faults.h"

namespace jdbg::test {
namespace {

using Explaining = RecordedFaults;

std::string Commas(const v1::Dim3& index) {
  return absl::StrCat(index.x(), ",", index.y(), ",", index.z());
}

std::string FileAndLine(const v1::SourceLocation& location) {
  return absl::StrCat(Path(location.file()).filename().string(), ":", location.line());
}

TEST_F(Explaining, EveryRecordedDumpHasItsExpectedAnswer) {
  Unpack("faults/cores.tar.xz");
  Unpack("faults/full_grid.tar.xz");
  int checked = 0;
  for (const std::string& line : SplitLines(Read(SourcePath("tests/data/faults/expected.tsv")))) {
    const Words row = absl::StrSplit(line, '\t');
    for (const std::string mode : {"debug", "lineinfo", "plain"}) {
      const std::string dump = absl::StrCat(row[0], ".", mode, ".nvcudmp");
      if (!IsFile(folder_ / dump)) continue;
      SCOPED_TRACE(dump);
      const v1::Explanation explanation = Explain(dump);
      const v1::Fault& fault = explanation.fault();
      const auto expect = [](const std::string& found, const std::string& wanted) {
        EXPECT_TRUE(wanted == "any" || found == wanted) << found << " is not " << wanted;
      };
      expect(v1::Fault::Kind_Name(fault.kind()), row[1]);
      expect(fault.kernel().substr(0, fault.kernel().find('(')), row[2]);
      expect(FileAndLine(fault.location()),
             mode == "plain" ? ":0" : absl::StrCat(row[3], ":", row[4]));
      expect(Commas(fault.block()), row[5]);
      expect(Commas(fault.thread()), row[6]);
      EXPECT_TRUE(row[6] == "any" || fault.thread_is_exact());
      EXPECT_THAT(fault.instruction(), Not(IsEmpty()));
      EXPECT_EQ(mode == "plain", !explanation.notes().empty() &&
                                     absl::StrContains(explanation.notes(0), "-lineinfo"));
      ++checked;
    }
  }
  EXPECT_EQ(checked, 22);
}

TEST_F(Explaining, NamesTheSanitizersThreadOrNone) {
  Unpack("own_faults/dumps.tar.xz");
  Words warps_only;
  for (const Path& dump : ListFolder(folder_)) {
    if (dump.extension() != ".nvcudmp") continue;
    SCOPED_TRACE(dump);
    const v1::Fault fault =
        Explain(dump, {"--source-root", SourcePath("tests/data/own_faults")}).fault();
    const std::string verdict = Read(Path(dump).replace_extension(".sanitizer.txt"));
    EXPECT_THAT(verdict, HasSubstr(FileAndLine(fault.location()) + "\n"));
    EXPECT_THAT(fault.source().lines(
                    static_cast<int>(fault.location().line() - fault.source().first_line())),
                HasSubstr("// FAULT"));
    EXPECT_THAT(verdict, HasSubstr(" in block (" + Commas(fault.block())));
    if (fault.thread_is_exact() || fault.thread_is_likely()) {
      EXPECT_THAT(verdict, HasSubstr(absl::StrCat("by thread (", Commas(fault.thread()),
                                                  ") in block (", Commas(fault.block()))));
    }
    if (!fault.thread_is_exact()) warps_only.push_back(dump.stem());
  }
  EXPECT_THAT(warps_only,
              ElementsAre("diverged_store.debug", "diverged_store.lineinfo", "loop_store.debug",
                          "loop_store.lineinfo", "stray_atomic.debug"));
}

// Each bundle of threads/shapes.cu has compute-sanitizer's list of the guilty threads beside it.
TEST_F(Explaining, NamesTheThreadOfNineInTenOptimisedFaults) {
  Unpack("threads/bundles.tar.xz");
  int exact = 0;
  Words unnamed;
  for (const Path& bundle : ListFolder(folder_)) {
    if (bundle.extension() != ".jdbg") continue;
    const v1::Fault fault = Explain(bundle).fault();
    exact += fault.thread_is_exact() ? 1 : 0;
    if (!fault.thread_is_exact() && !fault.thread_is_likely()) {
      unnamed.push_back(bundle.stem());
      continue;
    }
    EXPECT_THAT(Read(Path(bundle).replace_extension(".txt")),
                HasSubstr(absl::StrCat("by thread (", Commas(fault.thread()), ") in block (",
                                       Commas(fault.block()), ")")))
        << bundle;
  }
  EXPECT_EQ(exact, 23);
  EXPECT_THAT(unnamed, ElementsAre("branch_write", "computed_stride", "loop_column"));
}

TEST_F(Explaining, ShowsTheSourceTheInlineChainAndTheThread) {
  for (const std::string mode : {"debug", "lineinfo"}) {
    EXPECT_THAT(
        Jdbg({"explain", UnpackDump("inlined_header." + mode), "--source-root",
              SourcePath("tests/data")}),
        Prints(ContainsRegex(
            "^GPU fault: illegal address in blur.*> +5 . +return image.index.;.*"
            "Thread +block .0,0,0., thread .0,0,0.\n.*31 other threads.*<<<.1,2,1., "
            ".32,1,1.>>>.*"
            "fetch<float>.*sampler.cuh:5, inlined\n.*sample<float>.*sampler.cuh:10, inlined\n"
            ".*blur.*inlined_header.cu:4\n")));
  }
}

TEST_F(Explaining, GroupsTheThreadsOfAHangEvenWithoutNvdisasm) {
  environment_["JDBG_NVDISASM"] = "none";
  for (const std::string mode : {"debug", "lineinfo", "plain"}) {
    const v1::Explanation hang = Explain(UnpackDump("spin_forever." + mode));
    EXPECT_FALSE(hang.has_fault());
    ASSERT_GE(hang.thread_groups_size(), 2);
    EXPECT_EQ(hang.thread_groups(0).threads(), 384);
    EXPECT_TRUE(hang.thread_groups(0).at_barrier());
    if (mode == "plain") continue;
    EXPECT_EQ(hang.thread_groups(0).frame().location().line(), 5);
    EXPECT_EQ(hang.thread_groups(1).threads(), 128);
    EXPECT_EQ(hang.thread_groups(1).frame().location().line(), 3);
  }
  const v1::Explanation fault = Explain(UnpackDump("one_thread_write.lineinfo"));
  EXPECT_EQ(fault.fault().location().line(), 5);
  EXPECT_FALSE(fault.fault().thread_is_exact());
  EXPECT_THAT(fault.notes(), ElementsAre(HasSubstr("nvdisasm is not installed")));
}

TEST_F(Explaining, FindsTheSourceAndNoticesAChange) {
  const std::string dump = UnpackDump("null_load.lineinfo");
  const std::string source = Read(SourcePath("tests/data/faults/null_load.cu"));
  EXPECT_THAT(Jdbg({"explain", dump}), Prints(HasSubstr("not on this machine; see --source-root")));

  // The longest ending wins, however the checkout was saved.
  Write("work/old/null_load.cu", "other");
  Write("work/deep/faults/null_load.cu",
        "\xEF\xBB\xBF" + absl::StrReplaceAll(source, {{"\n", "\r\n"}}));
  v1::SourceExcerpt found = Explain(dump).fault().source();
  EXPECT_EQ(found.lines(2), "  int value = *data;  // FAULT");
  EXPECT_FALSE(found.changed_after_build());

  Write("elsewhere/null_load.cu", "// New.\n" + source);
  Write("work/jdbg.toml", "source_roots = ['../elsewhere']");
  EXPECT_THAT(Jdbg({"explain", dump}),
              Prints(ContainsRegex("elsewhere/null_load.cu:4.*changed after the build")));
}

TEST_F(Explaining, NamesWhatIsWrongWithAFile) {
  EXPECT_THAT(Jdbg({"explain", UnpackDump("cut_short")}),
              FailsWith({"cut short", "skip_constbank_memory"}));
  EXPECT_THAT(Jdbg({"explain", Write("empty", "")}), FailsWith({"is empty"}));
  std::string noise(100'000, '\0');
  std::ranges::generate(
      noise, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
  EXPECT_THAT(Jdbg({"explain", Write("noise", noise)}), FailsWith({"noise is not a dump"}));
  ASSERT_THAT(Shell("gdb -batch -ex start -ex 'gcore core' " + Subject().string()), ExitsWith(0));
  EXPECT_THAT(Jdbg({"explain", "core"}), FailsWith({"a CPU core file, not a GPU dump", "--core"}));
  EXPECT_THAT(Jdbg({"explain", Subject()}), FailsWith({"a program or library"}));
  EXPECT_THAT(Jdbg({"explain", "."}), FailsWith({"a folder"}));
  EXPECT_THAT(Jdbg({"explain", Write("cut.zst", "\x28\xb5\x2f\xfd")}),
              FailsWith({"damaged or cut short"}));
  ASSERT_THAT(Shell("tar -cf other.tar core"), ExitsWith(0));
  EXPECT_THAT(Jdbg({"explain", "other.tar"}), FailsWith({"not a bundle"}));
}

TEST_F(Explaining, OpensABundleOfFormatOneAndRefusesALaterOne) {
  const auto pack = [&](int version) {
    Write("work/bundle.json", absl::StrCat(R"({"format_version": )", version,
                                           R"(, "notes": ["A note."], "explanation": {
      "cpu_crash": {"signal": 11, "description": "SIGSEGV", "frames": [{"function": "main",
                    "location": {"file": "/src/a.cc", "line": 7}}]},
      "run": {"target": "orin", "program": "/a", "outcome": "was killed by SIGSEGV", "time": "2026-01-02T03:04:05Z"}}})"));
    EXPECT_THAT(Shell("tar -cf a.jdbg bundle.json"), ExitsWith(0));
    return Jdbg({"explain", "a.jdbg"});
  };
  EXPECT_THAT(
      pack(1),
      Prints(ContainsRegex("CPU crash: SIGSEGV.*main at /src/a.cc:7.*2026-01-02.*orin.*A note")));
  EXPECT_THAT(pack(2), FailsWith({"newer jdbg"}));
}

}  // namespace
}  // namespace jdbg::test
