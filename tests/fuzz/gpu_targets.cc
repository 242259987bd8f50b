#include "base/subprocess.h"
#include "client/lib/faults/dump_explainer.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/symbols/fatbin.h"
#include "tests/fuzz/targets.h"
#include "tests/support/paths.h"

namespace jdbg::fuzz {
namespace {

bool ReadAsDump(absl::string_view bytes) {
  const auto read = [bytes](uint64_t offset, uint64_t size) {
    return std::string(Slice(bytes, offset, size));
  };
  absl::StatusOr<faults::DumpFile> file = faults::DumpFile::Open(read, bytes.size());
  if (!file.ok()) return false;
  faults::DumpState dump(*std::move(file), {});
  faults::FormatExplanation(faults::ExplainDump(dump, faults::SourceFinder(SourceMap({}))),
                            Painter(false));
  // An explanation reads these only with nvdisasm, which is far too slow for this.
  dump.ForEachWarp([&](const faults::Warp& warp) {
    const std::vector<faults::Lane> lanes = {warp.lanes.back()};
    for (const char* name : {"R2", "UR4", "P0"}) dump.ReadRegister(warp, lanes, name);
    for (const auto space :
         {faults::Space::kGeneric, faults::Space::kShared, faults::Space::kLocal}) {
      dump.ClassifyAddresses(warp, lanes, space, {lanes.front().pc});
    }
  });
  return true;
}

bool ReadAsCubin(absl::string_view bytes) {
  const auto cubin = Cubin::Parse(std::string(bytes), Cubin::Origin::kFile);
  if (!cubin.ok()) return false;
  for (const Cubin::Function& function : (*cubin)->functions()) {
    (*cubin)->FramesAt(function.address + function.code.size() / 2);
  }
  return true;
}

bool ReadAsFatbin(absl::string_view bytes) {
  bool has_code = false;
  for (const FatbinEntry& entry : ListFatbinEntries(bytes))
    has_code |= ReadAsCubin(entry.Unpack().value_or(""));
  return has_code;
}

std::vector<std::string> RecordedDumps() {
  std::vector<std::string> dumps;
  for (const std::string name : {"inlined_header.debug", "misaligned.lineinfo"}) {
    dumps.push_back(RunAndCapture({.arguments = {"tar", "-xOf",
                                                 test::SourcePath("tests/data/faults/cores.tar.xz"),
                                                 "cores/" + name + ".nvcudmp"}})
                        .value()
                        .output);
  }
  return dumps;
}

// The same kernel as it is, and packed.
std::vector<std::string> RecordedFatbins() {
  return {ReadFile(test::SourcePath("tests/data/fatbins/plain.fatbin")).value(),
          ReadFile(test::SourcePath("tests/data/fatbins/packed.fatbin")).value()};
}

}  // namespace

std::vector<Target> GpuTargets() {
  return {{"dump", ReadAsDump, RecordedDumps}, {"fatbin", ReadAsFatbin, RecordedFatbins}};
}

}  // namespace jdbg::fuzz
