#ifndef JDBG_CLIENT_LIB_FAULTS_LAUNCH_FINDER_H_
#define JDBG_CLIENT_LIB_FAULTS_LAUNCH_FINDER_H_

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/lib/faults/host_frames.h"
#include "recorder/reader.h"

namespace jdbg::faults {

// Finds the launches of a recording that a dump or a debugger shows on the GPU.
class LaunchFinder {
 public:
  LaunchFinder(recorder::Reader recording, std::vector<v1::AddressRange> host_memory,
               HostFrames& frames);

  // Adds the launch of the fault, or else of each running kernel, or else those in flight.
  // With no fault, a finding of the recorder's checks becomes one.
  // `arguments` has the GPU's copy of those of the fault's kernel, or else of each running kernel.
  // It may be empty.
  void AddLaunches(const std::vector<std::string>& arguments, v1::Explanation& explanation);

 private:
  struct Candidate {
    const recorder::LaunchEntry* launch;
    // The launch itself, or a node of its graph.
    const recorder::LaunchEntry* kernel;
    uint32_t count = 1;
  };
  using Candidates = std::vector<Candidate>;

  // Each launch, and for one of a graph each node, that `fits`.
  Candidates FindAll(absl::FunctionRef<bool(const recorder::LaunchEntry& launch)> is_in_time,
                     absl::FunctionRef<bool(const recorder::LaunchEntry& kernel)> fits) const;
  // One for each place from which such a launch was made. Unset parts of `wanted` match anything.
  Candidates Match(const v1::KernelLaunch& wanted, absl::string_view arguments);
  bool HasNameAndShape(const recorder::LaunchEntry& entry, const v1::KernelLaunch& wanted);
  bool HasArguments(const recorder::LaunchEntry& entry, absl::string_view arguments) const;
  bool MayWrite(const recorder::LaunchEntry& entry, uint64_t start, uint64_t bytes) const;
  Candidates InFlight() const;
  static Candidates GroupByPlace(const Candidates& all);
  v1::HostLaunch Describe(const Candidate& candidate);
  void AddToFault(absl::string_view arguments, v1::Explanation& explanation);
  // Returns the first launch that can be to blame, by when that was allocated or freed.
  uint64_t AddAllocationOf(const recorder::Finding& finding, v1::Fault& fault);
  void AddLongCopy(const recorder::Finding& finding, v1::Fault& fault);
  void AddFinding(const recorder::Finding& finding, v1::Explanation& explanation);
  void AddInFlight(const Candidates& candidates, v1::Explanation& explanation);

  const recorder::Reader recording_;
  const std::vector<v1::AddressRange> host_memory_;
  HostFrames& frames_;
  const std::vector<const recorder::LaunchEntry*> launches_;
  // Demangled, by their index in the recording.
  std::map<uint32_t, std::string> names_;
};

// Makes the notes about missing lines fit the program, whose own code may not be the cause.
void AdviseOnLines(bool recorder_was_full, v1::Explanation& explanation);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_LAUNCH_FINDER_H_
