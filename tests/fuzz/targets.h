#ifndef JDBG_TESTS_FUZZ_TARGETS_H_
#define JDBG_TESTS_FUZZ_TARGETS_H_

// A fuzz target for each parser of ours. `./dev fuzz` gives them to libFuzzer, and the unit tests
// to seeded damage.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace jdbg::fuzz {

struct Target {
  const char* name;
  // Returns whether the bytes made sense. It aborts if they break a rule that must always hold.
  bool (*read)(absl::string_view bytes);
  // Inputs that make sense.
  std::vector<std::string> (*seeds)();
};

// dump and fatbin.
std::vector<Target> GpuTargets();
Target RecordingTarget();
// mi, remote, dap and text.
std::vector<Target> StreamTargets();
// source, expression, flags, sass and trace.
std::vector<Target> CodeTargets();
// journal and delta.
std::vector<Target> AgentTargets();

inline std::vector<Target> AllTargets() {
  std::vector<Target> all = {RecordingTarget()};
  for (const auto& some : {GpuTargets(), StreamTargets(), CodeTargets(), AgentTargets()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

}  // namespace jdbg::fuzz

#endif  // JDBG_TESTS_FUZZ_TARGETS_H_
