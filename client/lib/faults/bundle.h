#ifndef JDBG_CLIENT_LIB_FAULTS_BUNDLE_H_
#define JDBG_CLIENT_LIB_FAULTS_BUNDLE_H_

// A crash bundle: one tar file with all that is known of a failed run. storage.proto describes it.

#include <map>
#include <string>

#include "base/files.h"
#include "base/unnamed_file.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg::faults {

inline constexpr const char* kBundleOutput = "output.txt";
inline constexpr const char* kBundleKernelLog = "kernel.log";
inline constexpr const char* kBundleGpuDump = "gpu.nvcudmp.zst";
inline constexpr const char* kBundleCpuCore = "cpu.core.zst";
inline constexpr const char* kBundleRecording = "launches.zst";

// From a file's first 512 bytes.
bool IsTarFile(absl::string_view start);

// Those files, while a bundle is made or read. Not even a kill leaves them on the disk.
class BundleParts {
 public:
  // Returns the path of a new, empty file.
  absl::StatusOr<Path> Add(const std::string& name);
  absl::Status AddText(const std::string& name, absl::string_view text);
  void Remove(const std::string& name) { files_.erase(name); }

  // Empty if there is no such part.
  Path Find(const std::string& name) const;

 private:
  std::map<std::string, UnnamedFile> files_;
};

absl::Status WriteBundle(v1::Bundle bundle, BundleParts& parts, const Path& file);
// Unpacks the files above, and no others.
absl::StatusOr<v1::Bundle> ReadBundle(const Path& file, BundleParts& parts);
// For a list: it leaves the other parts empty.
absl::StatusOr<v1::Bundle> PeekIntoBundle(const Path& file, BundleParts& parts);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_BUNDLE_H_
