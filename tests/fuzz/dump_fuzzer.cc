// Reads any bytes as a GPU dump, a cubin and a fatbin. run.sh gives it to libFuzzer, and the unit
// tests to seeded damage.

#include "client/faults/dump_explainer.h"
#include "client/faults/explanation_view.h"
#include "client/symbols/fatbin.h"

namespace jdbg {
namespace {

void ReadAsDump(absl::string_view bytes) {
  const auto read = [bytes](uint64_t offset, uint64_t size) {
    return std::string(Slice(bytes, offset, size));
  };
  absl::StatusOr<faults::DumpFile> file = faults::DumpFile::Open(read, bytes.size());
  if (!file.ok()) return;
  faults::DumpState dump(*std::move(file), {});
  faults::FormatExplanation(faults::ExplainDump(dump, faults::SourceFinder(SourceMap({}))),
                            Painter(false));
  // An explanation reads these only with nvdisasm, which is far too slow for this.
  dump.ForEachWarp([&](const faults::Warp& warp) {
    const std::vector<faults::Lane> lanes = {warp.lanes.back()};
    for (const char* name : {"R2", "UR4", "P0"}) dump.ReadRegister(warp, lanes, name);
    for (const auto space :
         {faults::Space::kGeneric, faults::Space::kShared, faults::Space::kLocal}) {
      dump.Examine(warp, lanes, space, {lanes.front().pc});
    }
  });
}

void ReadAsCubin(absl::string_view bytes) {
  const auto cubin = Cubin::Parse(std::string(bytes), Cubin::Origin::kFile);
  if (!cubin.ok()) return;
  for (const Cubin::Function& function : (*cubin)->functions()) {
    (*cubin)->FramesAt(function.address + function.code.size() / 2);
  }
}

}  // namespace
}  // namespace jdbg

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  jdbg::ReadAsDump(bytes);
  jdbg::ReadAsCubin(bytes);
  for (const jdbg::FatbinEntry& entry : jdbg::ListFatbinEntries(bytes))
    entry.Unpack().IgnoreError();
  return 0;
}
