#ifndef JDBG_CLIENT_DEBUG_CONTROL_SHUTDOWN_H_
#define JDBG_CLIENT_DEBUG_CONTROL_SHUTDOWN_H_

#include "client/debug/control/core.h"

namespace jdbg::debug {

// Ends the debugger, and waits until it is gone. The program is ended too, unless it was attached
// to. Call it once the loop has been closed.
void ShutDown(Core& core);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_SHUTDOWN_H_
