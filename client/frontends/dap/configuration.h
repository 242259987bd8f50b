#ifndef JDBG_CLIENT_FRONTENDS_DAP_CONFIGURATION_H_
#define JDBG_CLIENT_FRONTENDS_DAP_CONFIGURATION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/frontends/dap/peer.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::dap {

// One entry of launch.json.
struct Configuration {
  // `request` is launch or attach.
  static absl::StatusOr<Configuration> Read(const Request& request);

  v1::StartRequest start;
  v1::CudaStops stops;
  // To run after the start, whether they fail or not.
  std::vector<std::string> optional_commands;
  std::vector<std::string> warnings;
  // Empty for the adapter's working folder.
  Path project;
  // Of an attach.
  bool stays_stopped = false;
  bool ignores_breakpoints = false;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_CONFIGURATION_H_
