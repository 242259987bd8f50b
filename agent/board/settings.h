#ifndef JDBG_AGENT_BOARD_SETTINGS_H_
#define JDBG_AGENT_BOARD_SETTINGS_H_

#include <functional>
#include <string>
#include <vector>

#include "agent/board/plan.h"
#include "jdbg/v1/leases.pb.h"

namespace jdbg::agent {

struct Setting {
  std::string name;
  // Looks at the board as it is now, with the changes that are in force. An error is a refusal.
  std::function<absl::StatusOr<SettingWrites>(const System&, const std::vector<Entry>& in_force)>
      plan;
};

// Those that the request asks for, in the order in which they must be made. The request must
// outlive them.
std::vector<Setting> RequestedSettings(const v1::LeaseRequest& request);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_SETTINGS_H_
