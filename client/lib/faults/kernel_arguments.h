#ifndef JDBG_CLIENT_LIB_FAULTS_KERNEL_ARGUMENTS_H_
#define JDBG_CLIENT_LIB_FAULTS_KERNEL_ARGUMENTS_H_

#include <optional>
#include <vector>

#include "client/lib/faults/host_frames.h"
#include "recorder/reader.h"

namespace jdbg::faults {

// What a launch's arguments are, and what its pointers pointed to at the time.
class KernelArguments {
 public:
  // `host_memory` may be empty. `number` is the launch's.
  KernelArguments(const recorder::Reader& recording, HostFrames& frames,
                  const std::vector<v1::AddressRange>& host_memory, uint64_t number)
      : recording_(recording), frames_(frames), host_memory_(host_memory), number_(number) {}

  // `entry` is the launch itself, or its graph's node.
  void AddTo(const recorder::LaunchEntry& entry, v1::HostLaunch& launch) const;
  // Once the fault has its launch.
  void AddAllocation(v1::Fault& fault) const;
  v1::Allocation Describe(const recorder::AllocationEntry& entry) const;

 private:
  const recorder::AllocationEntry* Find(uint64_t address, uint64_t slack = 0) const {
    return recording_.FindAllocation(address, number_, slack);
  }
  // Returns whether it points to anything known.
  bool DescribePointer(uint64_t address, v1::KernelArgument& argument) const;
  void AddOther(const v1::KernelArgument& argument, absl::string_view bytes,
                v1::HostLaunch& launch) const;

  const recorder::Reader& recording_;
  HostFrames& frames_;
  const std::vector<v1::AddressRange>& host_memory_;
  const uint64_t number_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_KERNEL_ARGUMENTS_H_
