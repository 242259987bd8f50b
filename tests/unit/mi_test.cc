#include <map>
#include <random>

#include "absl/strings/match.h"
#include "base/text.h"
#include "client/debug/control/text_filter.h"
#include "client/debug/inspect/decode.h"
#include "client/lib/mi/channel.h"
#include "client/lib/mi/parser.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using Kind = mi::Record::Kind;

// What the debugger wrote, without what was sent to it or noted beside it.
std::vector<std::string> RecordedLines(const Path& name) {
  std::vector<std::string> lines =
      SplitLines(ReadFile(SourcePath("tests/data/recordings") / name).value());
  std::erase_if(lines, [](const std::string& line) {
    return absl::StartsWith(line, ">>> ") || absl::StartsWith(line, "### ");
  });
  return lines;
}

mi::Record FirstRecord(const char* recording, const char* start) {
  for (const std::string& line : RecordedLines(recording)) {
    if (absl::StartsWith(line, start)) return mi::ParseLine(line);
  }
  throw std::invalid_argument(start);
}

TEST(MiParser, ReadsEveryRecordingAndLeavesOnlyTheProgramsOutputRaw) {
  std::map<std::string, std::string> raw;
  for (const Path& file : ListFolder(SourcePath("tests/data/recordings"))) {
    raw[file.stem()] = "";
    for (const std::string& line : RecordedLines(file)) {
      if (const mi::Record record = mi::ParseLine(line); record.kind == Kind::kRaw)
        raw[file.stem()] += record.text;
    }
  }
  const std::map<std::string, std::string> expected = {
      {"assert",
       "failed_assert.cu:5: void checkLabel(int): block: [2,0,0], thread: [41,0,0] Assertion "
       "`label < classes` failed.\n"},
      {"autostep_never_stops", ""},
      {"breakpoint_step_focus", "c[353] = 706\n"},
      {"condition_forced", ""},
      {"condition_never_valid", ""},
      {"conditional_dropped", "c[353] = 706\n"},
      {"exception", ""},
      {"interrupt", ""},
      {"no_device_info", ""}};
  EXPECT_EQ(raw, expected);
}

TEST(MiParser, KeepsTheBareLocationsOfABreakpoint) {
  const mi::Record record = FirstRecord("breakpoint_step_focus.mi", "2^done");
  EXPECT_EQ(record.token, 2);
  EXPECT_EQ(record.results["bkpt"]["addr"].text, "<MULTIPLE>");
  EXPECT_EQ(record.results.items.at(1)["number"].text, "1.1");
  EXPECT_EQ(record.results.items.at(1)["thread-groups"].items.at(0).text, "i1");
}

TEST(MiParser, KeepsRepeatedNames) {
  const mi::Value table =
      FirstRecord("breakpoint_step_focus.mi", "17^done").results["InfoCudaLanesTable"];
  ASSERT_EQ(table["body"].items.size(), 32);
  EXPECT_EQ(table["body"].items[31]["threadIdx"].text, "(31,0,0)");
}

TEST(MiParser, ReadsEscapesAsBytes) {
  EXPECT_EQ(mi::ParseLine(R"(~"caf\303\251 \"\\\t\e\0001\n")").text,
            std::string("café \"\\\t\033\0001\n", 13));
}

TEST(MiParser, ReadsBackEveryQuotedByte) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_FALSE(absl::StrContains(mi::Quote(bytes), '\n'));
  EXPECT_EQ(mi::ParseLine("~" + mi::Quote(bytes)).text, bytes);
}

TEST(MiParser, TakesNearMissesAsText) {
  for (const std::string& line :
       std::vector<std::string>{"", "42", "*** stack smashing", "=====", "~\"open",
                                "^done,a=", "^done,a={", "^done,a=" + std::string(100'000, '[')}) {
    EXPECT_EQ(mi::ParseLine(line).kind, Kind::kRaw);
    EXPECT_EQ(mi::ParseLine(line).text, line + "\n");
  }
}

TEST(MiParser, LosesNothingOfADamagedLine) {
  std::mt19937 random(1);
  int raw_lines = 0;
  for (const std::string& whole : RecordedLines("breakpoint_step_focus.mi")) {
    for (int round = 0; round < 100; ++round) {
      std::string line = whole.substr(0, 1 + random() % whole.size());
      line[random() % line.size()] = "\"\\{}[],=7"[random() % 9];
      if (const mi::Record record = mi::ParseLine(line); record.kind == Kind::kRaw) {
        ASSERT_EQ(record.text, line + "\n");
        ++raw_lines;
      }
    }
  }
  EXPECT_GT(raw_lines, 1000);
}

TEST(Decode, KernelBreakpoint) {
  const debug::Stop stop =
      debug::DecodeStop(FirstRecord("breakpoint_step_focus.mi", "*stopped").results);
  EXPECT_EQ(stop.reason, debug::Stop::Reason::kBreakpoint);
  EXPECT_EQ(stop.breakpoint, 1);
  EXPECT_EQ(stop.gpu_thread, debug::GpuThread());
  EXPECT_EQ(stop.frame.value().function, "vectorAdd");
  EXPECT_EQ(stop.frame->source.value().file, "/src/faults/vector_add.cu");
  EXPECT_EQ(stop.frame->source->line, 5);
}

TEST(Decode, GpuException) {
  const debug::Stop stop = debug::DecodeStop(FirstRecord("exception.mi", "*stopped").results);
  EXPECT_EQ(stop.signal, "CUDA_EXCEPTION_14");
  EXPECT_EQ(stop.gpu_thread, (debug::GpuThread{.block = {5}, .thread = {64}}));
  EXPECT_EQ(stop.frame.value().source.value().line, 7);
}

TEST(Decode, StopWithoutLineInformation) {
  EXPECT_FALSE(
      debug::DecodeStop(FirstRecord("no_device_info.mi", "*stopped").results).frame.value().source);
}

// A channel whose debugger answers each write with the next of `answers`, a byte at a time.
class ScriptedChannel : public ::testing::Test, public mi::Transport {
 protected:
  void Interrupt() override {}
  absl::Status CheckMaySend() const override { return end_; }
  absl::Status WaitUntil(const std::function<bool()>& is_done,
                         absl::Duration /*timeout*/) override {
    if (!is_done()) end_ = absl::AbortedError("gone");
    return end_;
  }

  void Write(absl::string_view request) override {
    sent_ += std::string(request);
    if (answers_.empty()) return;
    const std::string answer = answers_.front();
    answers_.erase(answers_.begin());
    for (const char& byte : answer) channel_.Feed({&byte, 1});
  }

  void Show(const debug::Printed& event) {
    if (const auto* text = std::get_if<debug::DebuggerText>(&event)) shown_ += text->text;
    if (const auto* line = std::get_if<debug::SourceLine>(&event)) {
      shown_ += "<" + line->location.file + ":" + std::to_string(line->location.line) + ">";
    }
  }

  std::vector<std::string> answers_;
  absl::Status end_;
  std::string sent_;
  std::string shown_;
  debug::TextFilter filter_{[this](const debug::Printed& event) { Show(event); }};
  mi::Channel channel_{*this, [this](const mi::Record& record) { filter_.Add(record, true); }};
};

TEST_F(ScriptedChannel, FindsAResultBehindUnfinishedOutput) {
  answers_ = {"total 71^done\n"};
  EXPECT_OK(channel_.Type({"mine"}));
  EXPECT_EQ(shown_, "total 7\n");
}

TEST_F(ScriptedChannel, ClosesABlockThatItDidNotExpect) {
  answers_ = {"~\">\"\n", "1^done\n"};
  EXPECT_OK(channel_.Type({"alias-of-define x"}));
  EXPECT_THAT(sent_, ::testing::EndsWith("\nend\n"));
}

TEST_F(ScriptedChannel, ReportsAnErrorOnceEvenAfterRunning) {
  answers_ = {"1^running\n", "*stopped\n&\"No symbol.\\n\"\n1^error,msg=\"No symbol.\"\n2^done\n"};
  EXPECT_EQ(channel_.Type({"mine"}), absl::FailedPreconditionError("No symbol."));
  EXPECT_EQ(shown_, "");
}

TEST_F(ScriptedChannel, FailsWhenTheDebuggerGoesWhileRunning) {
  answers_ = {"1^running\n"};
  EXPECT_EQ(channel_.Type({"continue"}), absl::AbortedError("gone"));
  EXPECT_EQ(channel_.Call("-stack-info-frame").status(), absl::AbortedError("gone"));
}

TEST_F(ScriptedChannel, TurnsEachFormOfAMissingLineIntoALocation) {
  channel_.Feed(R"(~"0x4a\t"
~"8\tin /a b.c\n"
&"9\t/a.c: No such file or directory.\n"
&"warning: 10\t/a.c: No such file or directory\n"
~"11\tprinted by the user\n"
)");
  EXPECT_EQ(shown_, "</a b.c:8></a.c:9></a.c:10>11\tprinted by the user\n");
}

TEST_F(ScriptedChannel, FixesKernelArguments) {
  channel_.Feed("~" +
                mi::Quote(R"(Active f(,args=[{name="a",value="0x7f"},{name="n",value="4"}]) )"
                          "\n") +
                "\n");
  EXPECT_EQ(shown_, "Active f(a=0x7f, n=4) \n");
}

}  // namespace
}  // namespace jdbg::test
