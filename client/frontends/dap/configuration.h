#ifndef JDBG_CLIENT_FRONTENDS_DAP_CONFIGURATION_H_
#define JDBG_CLIENT_FRONTENDS_DAP_CONFIGURATION_H_

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/frontends/dap/peer.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::dap {

// One entry of launch.json. Editors add keys of their own, so an unknown one is no error.
struct Configuration {
  // `request` is launch or attach.
  static absl::StatusOr<Configuration> Read(const Request& request);

  v1::StartRequest start;
  v1::CudaStops stops;
  // Empty for the adapter's working folder.
  Path project;
  // Of an attach.
  bool stays_stopped = false;
  bool ignores_breakpoints = false;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_CONFIGURATION_H_
