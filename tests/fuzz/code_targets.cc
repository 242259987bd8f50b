// The readers of users' code: source, expressions, compilers' flags, GPU instructions and traces.

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/compilers/flag_rewriter.h"
#include "base/secrets.h"
#include "base/text.h"
#include "client/debug/control/log_message.h"
#include "client/debug/control/thread_choice.h"
#include "client/debug/inspect/expressions.h"
#include "client/lib/probes/probe_text.h"
#include "client/lib/probes/tokens.h"
#include "client/lib/probes/trace_report.h"
#include "client/lib/sass/recompute.h"
#include "recorder/signature.h"
#include "recorder/variant_format.h"
#include "tests/fuzz/targets.h"
#include "tests/support/paths.h"

namespace jdbg::fuzz {
namespace {

bool KeepsEveryByte(absl::string_view before, absl::string_view after) {
  for (const char byte : after) {
    if (!before.empty() && before.front() == byte) before.remove_prefix(1);
  }
  return before.empty();
}

// The first byte is the probe's line.
bool ReadAsSource(absl::string_view bytes) {
  if (bytes.empty()) return false;
  const int line = static_cast<unsigned char>(bytes.front());
  const absl::string_view text = bytes.substr(1);
  probes::FindStartOfKernel(text, line);
  const probes::Probe probe{static_cast<probes::Probe::Kind>(line % 3), "", line, "threadIdx.x"};
  const absl::StatusOr<probes::Statement> place = probes::PlaceProbe(text, probe);
  if (!place.ok()) return false;
  if (!KeepsEveryByte(absl::StripPrefix(text, probes::kByteOrderMark),
                      probes::AddProbes(text, {{probe, 0, *place}}, 0)))
    std::abort();
  return true;
}

std::vector<std::string> Sources() {
  const std::string text = ReadFile(test::SourcePath("tests/data/probes/shapes.cu")).value();
  std::vector<std::string> sources;
  for (char line = 1; line < 100; line += 7) sources.push_back(line + text);
  return sources;
}

std::string WithoutSpaces(std::string text) {
  std::erase_if(text, absl::ascii_isspace);
  return text;
}

bool ReadAsExpression(absl::string_view bytes) {
  const std::string text(bytes);
  const absl::StatusOr<std::string> same =
      debug::ReplaceAccesses(text, [](const std::string& access, bool) { return access; });
  if (same.ok() && WithoutSpaces(*same) != WithoutSpaces(text)) std::abort();
  debug::AsOperand(text);
  debug::WithoutScope(text);
  const debug::LogMessage message = debug::LogMessage::Parse(text);
  message.Format(message.expressions);
  if (const auto choice = debug::ThreadChoice::Of(text); choice && choice->is_far())
    choice->Block({120, 68, 1}, choice->Thread({16, 16, 1}));
  recorder::ForEachParameterType(text, recorder::FindPointee);
  recorder::HasName(text, "cv::blur");
  const probes::Probe probe{probes::Probe::Kind::kTrace, "", 2, text, {text}};
  return probes::PlaceProbe("__global__ void f(int x) {\n  ++x;\n}", probe).ok() &&
         !debug::HasSideEffect(text);
}

std::vector<std::string> Expressions() {
  return {"*(float*)rows[i + 1]->data.x > sizeof(a[0]) ? &b[2] : 'c'",
          "blockIdx.x * blockDim.x + threadIdx.x == 1500 && blockIdx.y == 56 && (a || b)",
          "frame {frame} at {p->x}", "blur<ns::Box<int>, 3>(float const*, ns::Pair, int)",
          "_ZN2cv4blurEPf"};
}

// A word in each line.
bool ReadAsFlags(absl::string_view bytes) {
  const std::vector<std::string> words = SplitLines(bytes);
  Secrets secrets({});
  secrets.AddFromWords(words);
  secrets.Hide(bytes);
  v1::CompilerRules rules;
  rules.set_profile("debug");
  rules.set_sm(87);
  rules.mutable_cross()->set_cuda_folder("/board");
  agent::ApplyRules(rules, {"g++", words});
  return !agent::ApplyRules(rules, {"nvcc", words}).overridden.empty();
}

std::vector<std::string> Flags() {
  return {
      "-O3\n-gencode\narch=compute_75,code=[sm_75,compute_75]\n-Xcompiler=-s,-O2\n-Xptxas\n-O3\n"
      "-I/usr/local/cuda/include\n-DURL=rtsp://me:secret@camera\n--password\nsecret\n-c\na.cu"};
}

// An instruction in each line. The last one has faulted.
bool ReadAsSass(absl::string_view bytes) {
  std::map<uint64_t, std::string> listing;
  for (const std::string& line : SplitLines(bytes)) listing.emplace(listing.size() * 16, line);
  if (listing.empty()) return false;
  sass::FlowGraph code(listing);
  const size_t last = listing.size() - 1;
  const sass::ThreadFacts facts{.sm = 90,
                                .block_size = {32, 1, 1},
                                .read_register = [](sass::Register one) { return one.number; },
                                .read_argument = [](uint32_t offset) { return offset; }};
  bool has_address = false;
  for (const auto trust :
       {sass::Trust::kAnyWay, sass::Trust::kShortestWay, sass::Trust::kNoSteps}) {
    const sass::RegisterSet since = sass::ListWrites(code, code.WayBetween(0, last), trust);
    sass::Recomputer thread(code, last, since, trust, facts);
    thread.HasRun();
    for (const sass::MemoryUse& use : code[last].memory) has_address |= !!thread.Address(use);
  }
  return has_address;
}

std::vector<std::string> Listings() {
  return {
      "NOP\nS2R R0, SR_TID.X\nLDC.64 R2, c[0x0][0x210]\nISETP.GE.AND P0, PT, R0, 0x40, PT\n"
      "@P0 BRA 0x10\nSHF.L.U32 R4, R0, 0x2, RZ\nLOP3.LUT R4, R4, 0xff, RZ, 0xc0, !PT\n"
      "IMAD.WIDE R2, R4, 0x4, R2\n@!P0 LDG.E R2, desc[UR4][R2.64+0x10]"};
}

bool ReadAsTrace(absl::string_view bytes) {
  probes::Samples samples(probes::RowWords(2));
  samples.Feed(bytes.substr(0, bytes.size() / 3));
  samples.Feed(bytes.substr(bytes.size() / 3));
  probes::FormatTrace(probes::Summarize(samples.Sorted(), {"x", "value"}, 10));
  return samples.launches() == 1;
}

std::vector<std::string> Traces() {
  const recorder::TraceBatch batch{.pid = 7, .rows = 2};
  // The probe and the types, the block, the launch, and two values.
  const std::array<uint64_t, 5> row = {uint64_t{1} << 56 | uint64_t{031} << 32, 5, 1, 9,
                                       0x7fc00000};
  const absl::string_view row_bytes(reinterpret_cast<const char*>(row.data()), sizeof row);
  return {absl::StrCat(absl::string_view(reinterpret_cast<const char*>(&batch), sizeof batch),
                       row_bytes, row_bytes)};
}

}  // namespace

std::vector<Target> CodeTargets() {
  return {{"source", ReadAsSource, Sources},
          {"expression", ReadAsExpression, Expressions},
          {"flags", ReadAsFlags, Flags},
          {"sass", ReadAsSass, Listings},
          {"trace", ReadAsTrace, Traces}};
}

}  // namespace jdbg::fuzz
