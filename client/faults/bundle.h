#ifndef JDBG_CLIENT_FAULTS_BUNDLE_H_
#define JDBG_CLIENT_FAULTS_BUNDLE_H_

// A crash bundle: one tar file with all that is known of a failed run. storage.proto describes it.

#include "base/files.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg::faults {

inline constexpr const char* kBundleOutput = "output.txt";
inline constexpr const char* kBundleKernelLog = "kernel.log";
inline constexpr const char* kBundleGpuDump = "gpu.nvcudmp.zst";
inline constexpr const char* kBundleCpuCore = "cpu.core.zst";

// From a file's first 512 bytes.
bool IsTarFile(absl::string_view start);

// Packs `bundle`, and those of the files above that `folder` has.
absl::Status WriteBundle(v1::Bundle bundle, const Path& folder, const Path& file);

// Unpacks those files, and no others, into `folder`.
absl::StatusOr<v1::Bundle> ReadBundle(const Path& file, const Path& folder);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_FAULTS_BUNDLE_H_
