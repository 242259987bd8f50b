#ifndef JDBG_CLIENT_DEBUG_CONTROL_STARTUP_H_
#define JDBG_CLIENT_DEBUG_CONTROL_STARTUP_H_

#include "absl/status/status.h"
#include "client/debug/control/core.h"

namespace jdbg::debug {

// Gives the debugger what the session is about: a program, a dump or a process.
absl::Status StartUp(Core& core);

// A run after a deploy is meant to have the new build, and gdb would keep the old symbols.
absl::Status LoadNewBuild(Core& core);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_STARTUP_H_
