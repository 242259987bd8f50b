#ifndef JDBG_CLIENT_LIB_FAULTS_FAULT_INPUT_H_
#define JDBG_CLIENT_LIB_FAULTS_FAULT_INPUT_H_

#include <memory>
#include <optional>

#include "client/lib/faults/bundle.h"
#include "client/lib/faults/dump_state.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/symbols/symbol_store.h"
#include "jdbg/v1/storage.pb.h"
#include "recorder/reader.h"

namespace jdbg::faults {

absl::StatusOr<recorder::Reader> ReadRecording(const Path& compressed);

// A file that the user wants explained: a dump, a dump compressed with zstd, or a bundle.
class FaultInput {
 public:
  // Unpacks it, if it is packed. Errors call it `name`.
  static absl::StatusOr<FaultInput> Open(const Path& file, const std::string& name);
  // For a file that `copy_to` first brings to this machine.
  static absl::StatusOr<FaultInput> Fetch(const std::string& name,
                                          const std::function<absl::Status(const Path&)>& copy_to);
  // For a run that has just failed.
  static FaultInput FromParts(v1::Bundle bundle, const BundleParts& parts);

  const std::optional<v1::Bundle>& bundle() const { return bundle_; }
  // What a debugger opens: the GPU's dump, else the CPU's core file. Empty if a bundle has neither.
  const Path& dump() const { return dump_; }

  absl::StatusOr<std::unique_ptr<DumpState>> OpenGpuDump() const;

  // What this machine cannot find out, for lack of source, symbols or nvdisasm, is taken from the
  // bundle.
  absl::StatusOr<v1::Explanation> Explain(SourceFinder sources, const SymbolStore& symbols) const;

 private:
  absl::Status Unpack(const Path& compressed, const std::string& name);
  void AdoptBundle(v1::Bundle bundle, const BundleParts& parts);

  std::string name_;
  std::optional<UnnamedFile> fetched_;
  std::optional<UnnamedFile> unpacked_;
  std::optional<v1::Bundle> bundle_;
  std::optional<recorder::Reader> recording_;
  Path dump_;
  bool is_gpu_dump_ = true;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_FAULT_INPUT_H_
