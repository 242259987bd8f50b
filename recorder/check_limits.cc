#include "recorder/check_limits.h"

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg::recorder {
namespace {

constexpr size_t kMaxKernelsNamed = 200;

std::string DescribeGap(Gap gap, uint64_t count) {
  const std::string allocations = Count(count, "allocation");
  const auto padded = [&](const char* why) {
    return absl::StrCat("--guard finds only writes, and no reads, around ", allocations, why, ".");
  };
  const auto unguarded = [&](const char* why) {
    return absl::StrCat("--guard could not cover ", allocations, why, ".");
  };
  switch (gap) {
    case Gap::kNoDeviceHoles:
      return padded(
          " of device memory: the driver lacks virtual memory management, there are several GPUs, "
          "or JDBG_GUARD_HOLES is 0");
    case Gap::kNoHostHoles:
      return padded(" of pinned host memory that the driver must place itself");
    case Gap::kManaged:
      return padded(" of managed memory");
    case Gap::kNoRoomForHole:
      return padded(", to save memory");
    case Gap::kNoRoomForPadding:
      return unguarded(", for lack of memory");
    case Gap::kOtherAllocator:
      return unguarded(" of cudaHostRegister, cuMemMap, a pool or a graph's capture");
    case Gap::kOtherContext:
      return unguarded(" of a second GPU or context");
    case Gap::kNotShared:
      return "--guard has made cudaIpcGetMemHandle fail. Run it with --env JDBG_GUARD_HOLES=0.";
    case Gap::kPyTorchGraph:
      return kPyTorchGraphNote;
    case Gap::kGraph:
      return absl::StrCat("--catch nan could not look into ", Count(count, "run"), " of a graph.");
  }
  return "";
}

}  // namespace

void CheckLimitsTally::Add(const Reader& recording) {
  const CheckTable& checks = recording.file().checks;
  has_any_ |= checks.is_on != 0;
  for (size_t gap = 0; gap < kMaxGaps; ++gap) gaps_[gap] += checks.gaps[gap];
  for (uint32_t kernel = 0; kernel < kMaxKernels && kernels_.size() < kMaxKernelsNamed; ++kernel) {
    if (checks.unchecked_kernels[kernel] != 0)
      kernels_.insert(recording.NameOf({.kernel = kernel}));
  }
}

v1::CheckLimits CheckLimitsTally::Describe() const {
  v1::CheckLimits limits;
  for (size_t gap = 0; gap <= static_cast<size_t>(Gap::kGraph); ++gap) {
    if (gaps_[gap] != 0) limits.add_notes(DescribeGap(static_cast<Gap>(gap), gaps_[gap]));
  }
  limits.mutable_kernels()->Add(kernels_.begin(), kernels_.end());
  return limits;
}

}  // namespace jdbg::recorder
