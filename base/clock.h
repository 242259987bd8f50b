#ifndef JDBG_BASE_CLOCK_H_
#define JDBG_BASE_CLOCK_H_

#include <chrono>

#include "absl/time/time.h"

namespace jdbg {

// For timeouts and durations. The wall clock of a board without a battery steps when it first gets
// the time from the network. Only the difference between two of these has a meaning.
inline absl::Time MonotonicNow() {
  return absl::UnixEpoch() + absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace jdbg

#endif  // JDBG_BASE_CLOCK_H_
