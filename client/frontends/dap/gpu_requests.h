#ifndef JDBG_CLIENT_FRONTENDS_DAP_GPU_REQUESTS_H_
#define JDBG_CLIENT_FRONTENDS_DAP_GPU_REQUESTS_H_

#include "client/debug/session/session.h"
#include "client/frontends/dap/peer.h"
#include "client/frontends/dap/stop_state.h"

namespace jdbg::dap {

// jdbg's own requests, which carry the messages of debug.proto in protobuf's JSON mapping. Where a
// message has a frame, the protocol's `frameId` may name it.
Result AnswerGpuRequest(debug::Session& session, const StopState& state, const Request& request);

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_GPU_REQUESTS_H_
