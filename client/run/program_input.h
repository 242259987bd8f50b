#ifndef JDBG_CLIENT_RUN_PROGRAM_INPUT_H_
#define JDBG_CLIENT_RUN_PROGRAM_INPUT_H_

#include <memory>

#include "client/target/remote_session.h"
#include "client/terminal/input_forwarder.h"

namespace jdbg {

// Sends all of jdbg's standard input to the session's program, for as long as the result exists.
std::unique_ptr<InputForwarder> ForwardInputTo(RemoteSession& session);

}  // namespace jdbg

#endif  // JDBG_CLIENT_RUN_PROGRAM_INPUT_H_
