#ifndef JDBG_CLIENT_FRONTENDS_DAP_ADAPTER_H_
#define JDBG_CLIENT_FRONTENDS_DAP_ADAPTER_H_

#include <string>

#include "absl/status/status.h"

namespace jdbg::dap {

// Speaks the Debug Adapter Protocol on the standard streams, for one session. However that ends,
// the board has been given back when this returns. `target` is for a launch that names none.
absl::Status RunAdapter(const std::string& target);

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_ADAPTER_H_
