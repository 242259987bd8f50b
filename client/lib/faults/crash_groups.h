#ifndef JDBG_CLIENT_LIB_FAULTS_CRASH_GROUPS_H_
#define JDBG_CLIENT_LIB_FAULTS_CRASH_GROUPS_H_

#include <string>
#include <vector>

#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

struct KnownCrash {
  v1::CrashReport::Record record;
  // As much as is known without its dump, if that has not been fetched.
  v1::Explanation explanation;
  // These are from the board. See Evidence.
  bool is_gpu_fault = false;
  std::string signature;
  uint64_t sequence = 0;
};

// By their kind and their place in the code.
v1::CrashReport GroupCrashes(std::vector<KnownCrash> crashes);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_CRASH_GROUPS_H_
