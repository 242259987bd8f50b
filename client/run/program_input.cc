#include "client/run/program_input.h"

namespace jdbg {

std::unique_ptr<InputForwarder> ForwardInputTo(RemoteSession& session) {
  return std::make_unique<InputForwarder>(
      [&session] { return session.HasRoom(v1::STREAM_PROGRAM_INPUT); },
      [&session](absl::string_view data) {
        if (data.empty()) return session.CloseInput(v1::STREAM_PROGRAM_INPUT);
        session.Send(v1::STREAM_PROGRAM_INPUT, data);
      });
}

}  // namespace jdbg
