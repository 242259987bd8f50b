#ifndef JDBG_AGENT_BOARD_VALUES_H_
#define JDBG_AGENT_BOARD_VALUES_H_

// Reads and sets the value that a journal entry is about, whatever its kind.

#include <string>

#include "agent/platform/system.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg::agent {

using Entry = v1::Journal::Entry;

inline constexpr const char* kDisplayRunning = "running";
inline constexpr const char* kDisplayStopped = "stopped";

absl::StatusOr<std::string> ReadValue(const System& system, const Entry& entry);
absl::Status WriteValue(System& system, const Entry& entry, const std::string& value);

// Kernels and tools can report success and change nothing. This waits a little for `wanted` to
// show.
absl::Status ExpectValue(const System& system, const Entry& entry, const std::string& wanted);

inline bool IsSameValue(const Entry& a, const Entry& b) {
  return a.kind() == b.kind() && a.path() == b.path();
}

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_VALUES_H_
