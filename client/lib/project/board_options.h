#ifndef JDBG_CLIENT_LIB_PROJECT_BOARD_OPTIONS_H_
#define JDBG_CLIENT_LIB_PROJECT_BOARD_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "base/status.h"

namespace jdbg {

// What the user wants of the board during a session. The flags and jdbg.toml's [board] share these
// names and values.
struct BoardOptions {
  static absl::Status CheckKey(const std::string& key);
  absl::Status Set(const std::string& key, const std::string& text);

  // Unset means auto: only where the GPU cannot be debugged otherwise.
  std::optional<bool> stop_display;
  std::optional<bool> disable_watchdog;

  bool pin_cpu = false;
  bool pin_gpu = false;
  bool pin_memory = false;
  // Empty keeps the mode.
  std::string power_mode;
  bool disable_rail_gating = false;
  bool software_preemption = false;
  // Unset, there is no limit.
  std::optional<uint32_t> wait_seconds;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_PROJECT_BOARD_OPTIONS_H_
