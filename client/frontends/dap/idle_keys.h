#ifndef JDBG_CLIENT_FRONTENDS_DAP_IDLE_KEYS_H_
#define JDBG_CLIENT_FRONTENDS_DAP_IDLE_KEYS_H_

#include <set>
#include <string>
#include <vector>

#include "client/frontends/dap/peer.h"

namespace jdbg::dap {

// A warning for each key of a launch configuration that neither jdbg nor the editor has read.
std::vector<std::string> DescribeIdleKeys(const Json& configuration,
                                          const std::set<std::string>& read);

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_IDLE_KEYS_H_
