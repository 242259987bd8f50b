#include <cstring>

#include "base/bytes.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/launch_finder.h"
#include "tests/fuzz/targets.h"

namespace jdbg::fuzz {
namespace {

using recorder::RecordingFile;

// A recording is megabytes of zeros. So an input has only the start of each table, one after the
// other.
template <typename Visit>
void ForEachStart(RecordingFile& file, const Visit& visit) {
  const auto start = [&](auto& table, size_t count) { visit(&table, count * sizeof table[0]); };
  visit(&file.header, sizeof file.header);
  start(file.streams, 2);
  start(file.launches, 3);
  start(file.nodes, 2);
  start(file.kernels, 3);
  start(file.allocations, 3);
  start(file.frames, 8);
  start(file.text, 128);
  visit(&file.checks.finding, sizeof file.checks.finding);
  visit(&file.long_copy, sizeof file.long_copy);
}

bool ReadAsRecording(absl::string_view bytes) {
  static auto& file = *new RecordingFile();
  size_t used = 0;
  ForEachStart(file, [&](void* part, size_t size) {
    std::memset(part, 0, size);
    Slice(bytes, std::exchange(used, used + size), size).copy(static_cast<char*>(part), size);
  });
  const auto reader = recorder::Reader::Parse({reinterpret_cast<const char*>(&file), sizeof file});
  if (!reader.ok()) return false;
  const faults::SourceFinder sources(SourceMap({}));
  const SymbolStore symbols("/nowhere");
  faults::HostFrames frames(sources, symbols);
  faults::LaunchFinder finder(*reader, {}, frames);
  v1::Explanation explanation;
  finder.AddLaunches({}, explanation);
  explanation.mutable_fault()->set_kind(v1::Fault::ILLEGAL_ADDRESS);
  explanation.mutable_fault()->mutable_grid_size()->set_x(file.nodes[1].grid[0]);
  finder.AddLaunches({std::string(Slice(bytes, used))}, explanation);
  faults::FormatExplanation(explanation, Painter(false));
  return true;
}

std::vector<std::string> MakeRecording() {
  constexpr std::string_view kText("\0_Z5scalePfi4Pair\0abcdef12 /bin/app\0main app.py", 47);
  const auto file = std::make_unique<RecordingFile>();
  file->header = {.magic = recorder::kRecordingMagic, .launch_count = 2};
  kText.copy(file->text.data(), kText.size());
  file->frames[1] = {0, 18, 0x1000};
  file->frames[2] = {0, 36, 7};
  file->kernels[1] = {1, 1, 3, {{{0, 8}, {8, 4}, {16, 16}}}};
  file->allocations[1] = {64, 4000, 0, 1, {1, 2}, {1, 2}, recorder::MemoryKind::kDevice, 1};
  file->launches[1] = {
      .number = 1, .kernel = 1, .stack = {1, 2}, .argument_bytes = 32, .arguments = {64}};
  file->launches[2] = {.number = 2, .executable = 9, .kernel = recorder::kWholeGraph};
  file->nodes[1] = file->launches[1];
  file->nodes[1].executable = 9;
  file->nodes[1].grid = {4, 0, 0};
  std::string bytes;
  ForEachStart(*file,
               [&](void* part, size_t size) { bytes.append(static_cast<char*>(part), size); });
  return {bytes};
}

}  // namespace

Target RecordingTarget() { return {"recording", ReadAsRecording, MakeRecording}; }

}  // namespace jdbg::fuzz
