#ifndef JDBG_CLIENT_FRONTENDS_DAP_ADAPTER_H_
#define JDBG_CLIENT_FRONTENDS_DAP_ADAPTER_H_

#include "client/frontends/editor/host.h"

namespace jdbg::dap {

// Speaks the Debug Adapter Protocol on the standard streams, for one session. However that ends,
// the board has been given back when this returns.
absl::Status RunAdapter(editor::Host& host);

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_ADAPTER_H_
