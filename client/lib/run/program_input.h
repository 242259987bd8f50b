#ifndef JDBG_CLIENT_LIB_RUN_PROGRAM_INPUT_H_
#define JDBG_CLIENT_LIB_RUN_PROGRAM_INPUT_H_

#include <memory>

#include "client/frontends/terminal/input_forwarder.h"
#include "client/lib/target/remote_session.h"

namespace jdbg {

inline constexpr size_t kMaxRepeatedInputBytes = size_t{64} << 20;

// Sends all of jdbg's standard input to the session's program, for as long as the result exists.
// With `record`, it first sends what that holds, and adds all to it, up to just past the limit.
std::unique_ptr<InputForwarder> ForwardInputTo(RemoteSession& session,
                                               std::string* record = nullptr);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_PROGRAM_INPUT_H_
