// Where probes go, with the real preprocessor and the real nvcc as the judges.

#include <random>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "client/debug/control/thread_choice.h"
#include "client/lib/probes/probe_text.h"
#include "client/lib/probes/tokens.h"
#include "re2/re2.h"
#include "recorder/signature.h"
#include "recorder/variant_format.h"
#include "tests/support/paths.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using GpuProbe = probes::Probe;

class Probes : public Sandbox {
 protected:
  static std::string Shapes(const std::string& name) {
    return *ReadFile(SourcePath("tests/data/probes") / name);
  }

  static std::string Reason(const std::string& text, int line, const std::string& condition) {
    const GpuProbe probe{.line = line, .condition = condition};
    return std::string(probes::PlaceProbe(text, probe).status().message());
  }

  static std::string WithProbes(const std::string& name, const std::string& text,
                                const std::vector<GpuProbe>& wanted) {
    std::vector<probes::PlacedProbe> placed;
    placed.reserve(wanted.size());
    for (const GpuProbe& probe : wanted)
      placed.push_back({probe, 0, *probes::PlaceProbe(text, probe)});
    const int position = name.ends_with(".cu") ? 0 : 1;
    return absl::StrCat("#define JDBG_FILE_", position, " \"", name, "\"\n#define JDBG_LINE_",
                        position, " \"", name, ".jdbg-line\"\n#line 1\n",
                        probes::AddProbes(text, placed, position));
  }

  // The preprocessor's words for the CPU, each with its line. A probe adds only braces there.
  std::vector<std::string> WordsByLine(const std::string& text) const {
    static const LazyRE2 kInclude = {"(?m)^#include.*$"};
    static const LazyRE2 kMarker = {R"(# (\d+) .*)"};
    std::string alone = text;
    RE2::GlobalReplace(&alone, *kInclude, "");
    const Path file = Write("alone.cc", alone);
    const std::string output =
        RunAndCapture({{"g++", "-E", "-w",
                        "-DJDBG_ON_GPU(...)=", "-DJDBG_BEFORE_BODY=", "-DJDBG_THEN_BODY=", file}})
            ->output;
    std::vector<std::string> words;
    int line = 0;
    for (const std::string& one : SplitLines(output)) {
      if (RE2::FullMatch(one, *kMarker, &line)) continue;
      for (const probes::Token& token :
           probes::Tokenize(one).value_or(std::vector<probes::Token>())) {
        if (token != "{" && token != "}") words.push_back(absl::StrCat(line, " ", token.text));
      }
      ++line;
    }
    return words;
  }

  // One for each line that can have one, of a kind that the seed picks.
  static std::vector<GpuProbe> Everywhere(const std::string& text, std::mt19937& random) {
    std::vector<GpuProbe> all;
    int line = 0;
    for (const std::string& code : SplitLines(text)) {
      GpuProbe probe{static_cast<GpuProbe::Kind>(random() % 3), "", ++line, "threadIdx.x == 7"};
      if (probe.kind != GpuProbe::Kind::kStop) probe.expressions = {"blockIdx.x", "1.5"};
      const absl::StatusOr<probes::Statement> place = probes::PlaceProbe(text, probe);
      const bool fits = place.ok() && place->line == line;
      EXPECT_TRUE(fits || !code.ends_with("// PROBE")) << code << ": " << place.status();
      EXPECT_TRUE(place.ok() || place.status().message().size() > 10) << code;
      if (fits) all.push_back(probe);
    }
    return all;
  }
};

TEST_F(Probes, EveryLineKeepsItsNumber) {
  std::mt19937 random(19);  // NOLINT: the same run each time.
  for (const char* name : {"shapes.cu", "shapes.cuh"}) {
    const std::string plain = Shapes(name);
    for (const std::string& text :
         {plain, "\xef\xbb\xbf" + absl::StrReplaceAll(plain, {{"\n", "\r\n"}})}) {
      const std::vector<std::string> before = WordsByLine(text);
      ASSERT_GT(before.size(), 100);
      for (const GpuProbe& probe : Everywhere(text, random))
        EXPECT_EQ(WordsByLine(WithProbes(name, text, {probe})), before)
            << name << ":" << probe.line;
    }
  }
}

TEST_F(Probes, EveryStatementCompilesWithOne) {
  constexpr size_t kRounds = 3;
  std::mt19937 random(19);  // NOLINT: the same run each time.
  std::map<std::string, std::array<std::vector<GpuProbe>, kRounds>> shares;
  for (const char* name : {"shapes.cu", "shapes.cuh"}) {
    for (const GpuProbe& probe : Everywhere(Shapes(name), random)) {
      shares[name][0].push_back(probe);
      shares[name][1 + random() % (kRounds - 1)].push_back(probe);
    }
  }
  const Path prelude = Write("prelude.cuh", std::string(probes::Prelude()));
  for (size_t round = 0; round < kRounds; ++round) {
    for (const auto& [name, probes] : shares)
      Write(name, WithProbes(name, Shapes(name), probes[round]));
    const CommandResult result =
        *RunAndCapture({{"nvcc", "-std=c++17", "--extended-lambda", "-w",
                         round == 1 ? "-lineinfo" : "-G", "-Xfatbin=-compress=false", "-include",
                         prelude, "-c", At("shapes.cu"), "-o", At("shapes.o")}});
    ASSERT_TRUE(result.exit.ok()) << result.errors.substr(0, 2000);
    EXPECT_TRUE(absl::StrContains(Read("shapes.o"), std::string(recorder::kTraceSymbol) + '\0'));
  }
}

// The GPU's side of the code, run on the CPU.
TEST_F(Probes, NoneChangesWhatAMacroDoes) {
  const std::string text = R"(#define TWO(a) a += 1; a += 0x100
#define TWICE for (int z = 0; z < 2; z++)
#define each(n) for (int e = 0; e < n; e++)
__device__ int Sum() {
  int s = 0;
  for (int j = 0; j < 4; j++)
    TWO(s);
  for (int j = 0; j < 2; j++)
    TWICE { s += 0x10; }
  if (s == 0)
    each(2) { s += 0x20; }
  else
    if (s < 0)
      s = 0;
  do
    s += 0x2000;
  while (false);
  return s;
}
int main() { __builtin_printf("%x", Sum()); })";
  std::vector<GpuProbe> probes;
  for (const int line : {7, 9, 11, 13, 14, 16})
    probes.push_back({GpuProbe::Kind::kTrace, "", line, "", {"s"}});
  const std::string prelude(probes::Prelude());
  const Path file = Write(
      "sum.cc",
      absl::StrCat(
          "#define __CUDA_ARCH__\n#define __device__\n",
          prelude.substr(0, prelude.find("namespace")),
          "#endif\nnamespace jdbg_probes { void Trace(int, int s) { __builtin_printf(\".\"); } }\n",
          WithProbes("sum.cu", text, probes)));
  EXPECT_EQ(RunAndCapture({{"sh", "-c", "g++ -w -o $0.out $0 2>&1 && $0.out", file}})->output,
            "........2144");
}

// Without one, a breakpoint moves to the next line, and stops there in every thread.
TEST_F(Probes, EachStopHasARowInTheLineTable) {
  static const LazyRE2 kRow = {R"((shapes\.cuh?)(\.jdbg-line)? +(\d+) +(?:0|0x\w+) .*)"};
  std::mt19937 random(19);  // NOLINT: the same run each time.
  std::set<std::pair<std::string, int>> stops;
  for (const char* name : {"shapes.cu", "shapes.cuh"}) {
    std::vector<GpuProbe> probes = Everywhere(Shapes(name), random);
    // Every other one, so that a row between two probes cannot stand in.
    std::erase_if(probes, [](const GpuProbe& probe) { return probe.line % 2 == 0; });
    for (GpuProbe& probe : probes) {
      probe = {.line = probe.line, .condition = "threadIdx.x == 7"};
      stops.emplace(name, probe.line);
    }
    Write(name, WithProbes(name, Shapes(name), probes));
  }
  const Path prelude = Write("prelude.cuh", std::string(probes::Prelude()));
  const CommandResult built =
      *RunAndCapture({{"nvcc", "-std=c++17", "--extended-lambda", "-w", "-G", "-include", prelude,
                       "-cubin", At("shapes.cu"), "-o", At("shapes.cubin")}});
  ASSERT_TRUE(built.exit.ok()) << built.errors.substr(0, 2000);
  std::set<std::pair<std::string, int>> compiled;
  std::set<std::pair<std::string, int>> rows;
  for (const std::string& row : SplitLines(
           RunAndCapture({{"readelf", "--wide", "--debug-dump=decodedline", At("shapes.cubin")}})
               ->output)) {
    std::pair<std::string, int> place;
    std::string second_name;
    if (RE2::FullMatch(row, *kRow, &place.first, &second_name, &place.second) &&
        stops.contains(place))
      (second_name.empty() ? rows : compiled).insert(place);
  }
  EXPECT_GT(compiled.size(), 15);
  EXPECT_EQ(rows, compiled);
}

TEST_F(Probes, WhatCannotBeProbedHasItsReason) {
  const std::string text = Shapes("shapes.cu");
  EXPECT_EQ(Reason(text, 39, "n"),
            "no statement begins in line 39, which is part of the one in line 38");
  EXPECT_EQ(Reason(text, 12, "n"), "no statement begins in line 12");
  EXPECT_EQ(Reason(text, 83, "n"), "line 83 is in CPU code");
  EXPECT_EQ(Reason(text, 900, "n"), "there is no code at line 900");
  for (const char* condition : {"n = 1", "n++", "sum += 1", "atomicAdd(out, 1)"})
    EXPECT_THAT(Reason(text, 19, condition), HasSubstr("would change")) << condition;
  for (const char* condition : {"1); exit(1", "$pc", "n // x", "n\n#error", "{n}"})
    EXPECT_THAT(Reason(text, 19, condition), HasSubstr("not a plain C++ expression")) << condition;
  EXPECT_THAT(Reason(text, 19, "n) || (1"), HasSubstr("bracket"));
  EXPECT_EQ(Reason(text, 19, "n <= 1 && in[i] != 2 || sum == most"), "");
  // The CPU's code has made the lambda, with its captures in the order of their first use.
  EXPECT_THAT(Reason(text, 88, "step > 1"), HasSubstr("change what that captures"));
  EXPECT_EQ(Reason(text, 89, "isnan(data[i]) && threadIdx.x == 1"), "");

  EXPECT_EQ(probes::FindStartOfKernel(text, 11), 14);
  EXPECT_EQ(probes::FindStartOfKernel(text, 13), 14);
  EXPECT_EQ(probes::FindStartOfKernel(text, 63), 64);
  EXPECT_EQ(probes::FindStartOfKernel(text, 81), std::nullopt);
  EXPECT_TRUE(probes::FindStatement(Shapes("shapes.cuh"), 17)->may_run_on_cpu);
  EXPECT_FALSE(probes::FindStatement(Shapes("shapes.cuh"), 12)->may_run_on_cpu);
}

TEST_F(Probes, AByteOrderMarkIsNoPartOfTheFirstLine) {
  const std::string text = "__global__ void f(int* p) { *p = 1; }\n";
  const GpuProbe probe{.line = 1, .condition = "p"};
  const std::string marked = "\xef\xbb\xbf" + text;
  ASSERT_EQ(Reason(marked, 1, "p"), "");
  EXPECT_EQ(WithProbes("a.cu", marked, {probe}), WithProbes("a.cu", text, {probe}));
}

TEST_F(Probes, BrokenSourceIsNoCrash) {
  std::mt19937 random(19);  // NOLINT: the same run each time.
  const std::string text = Shapes("shapes.cu");
  int placed = 0;
  for (int round = 0; round < 300; ++round) {
    std::string broken = text.substr(0, text.size() - random() % 500);
    for (int i = 0; i < 5; ++i) broken[random() % broken.size()] = "{}()[];\"#/*\n"[random() % 12];
    const GpuProbe probe{.line = static_cast<int>(random() % 95), .condition = "1"};
    probes::FindStartOfKernel(broken, probe.line);
    if (probes::PlaceProbe(broken, probe).ok())
      placed += WithProbes("a.cu", broken, {probe}).size() > broken.size() ? 1 : 0;
  }
  EXPECT_GT(placed, 50);
  EXPECT_FALSE(probes::FindStatement("__global__ void f() " + std::string(100'000, '{'), 2).ok());
  for (const char* deep : {"{", "if (a) ", "[] + "}) {
    std::string nested = "__global__ void f() {";
    for (int i = 0; i < 50'000; ++i) nested += deep;
    EXPECT_FALSE(probes::FindStatement(nested + "\n;", 2).ok()) << deep;
  }
}

TEST(ThreadChoice, KnowsTheOneBlockOfACondition) {
  using debug::ThreadChoice;
  const debug::Dim3 grid{120, 68, 1};
  const debug::Dim3 size{16, 16, 1};
  const auto pixel = ThreadChoice::Of(
      "blockIdx.x * blockDim.x + threadIdx.x == 1500 && blockIdx.y * blockDim.y + threadIdx.y == "
      "900 && (a || b)");
  ASSERT_TRUE(pixel && pixel->is_far());
  EXPECT_EQ(pixel->Block(grid, size), (debug::Dim3{93, 56, 0}));
  EXPECT_EQ(pixel->Thread(size), (debug::Dim3{12, 4, 0}));
  EXPECT_TRUE(pixel->IsOneThread(size));
  EXPECT_FALSE(pixel->IsOneThread({16, 16, 2}) || pixel->is_whole_block());
  EXPECT_TRUE(ThreadChoice::Of("blockIdx.x == 93").value_or(*pixel).is_whole_block());
  EXPECT_FALSE(ThreadChoice::Of("blockIdx.x == 93 && v < 0").value_or(*pixel).is_whole_block());
  EXPECT_FALSE(ThreadChoice::Of("blockIdx.x == 5 && threadIdx.x == 77").value_or(*pixel).is_far());
  EXPECT_EQ(ThreadChoice::Of("blockIdx.x==93").value_or(*pixel).Block(grid, size), std::nullopt);
  for (const char* wider :
       {"blockIdx.x == 93 || v < 0", "!(blockIdx.x == 93)", "blockIdx.x == 93 + 1",
        "threadIdx.x == 1", "blockIdx.x == 93 && a ? b : c"})
    EXPECT_FALSE(ThreadChoice::Of(wider)) << wider;
}

TEST(KernelName, IsFoundInItsSymbol) {
  using recorder::HasName;
  for (const char* symbol : {"blur", "_Z4blurPf", "_ZL4blurPf", "_Z4blurIfEvPT_", "_ZN2cv4blurEPf"})
    EXPECT_TRUE(HasName(symbol, "blur")) << symbol;
  for (const char* symbol :
       {"blur2", "_Z6unblurPf", "_Z4edge4blur", "_ZN4blur4edgeEPf", "_Z99blur"})
    EXPECT_FALSE(HasName(symbol, "blur")) << symbol;
  EXPECT_TRUE(HasName("_ZN1a2cv4blurEPf", "cv::blur"));
  EXPECT_FALSE(HasName("_Z4blurPf", "cv::blur"));
}

}  // namespace
}  // namespace jdbg::test
