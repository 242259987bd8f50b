#ifndef JDBG_AGENT_PLATFORM_DISPLAY_MANAGER_H_
#define JDBG_AGENT_PLATFORM_DISPLAY_MANAGER_H_

#include <optional>

#include "agent/platform/system.h"

namespace jdbg::agent {

// Unset on a board that has no display manager.
absl::StatusOr<std::optional<bool>> IsDisplayRunning(const System& system);

// Waits until the init system has started or stopped it.
absl::Status SetDisplayRunning(const System& system, bool running);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PLATFORM_DISPLAY_MANAGER_H_
