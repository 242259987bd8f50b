#include "client/lib/run/program_input.h"

namespace jdbg {

std::unique_ptr<InputForwarder> ForwardInputTo(RemoteSession& session, std::string* record) {
  return std::make_unique<InputForwarder>(
      [&session] { return session.HasRoom(v1::STREAM_PROGRAM_INPUT); },
      [&session, record](absl::string_view data) {
        if (record != nullptr && record->size() <= kMaxRepeatedInputBytes)
          record->append(data.data(), data.size());
        if (data.empty()) return session.CloseInput(v1::STREAM_PROGRAM_INPUT);
        session.Send(v1::STREAM_PROGRAM_INPUT, data);
      },
      record != nullptr ? std::exchange(*record, "") : "");
}

}  // namespace jdbg
