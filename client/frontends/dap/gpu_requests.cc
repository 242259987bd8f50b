#include "client/frontends/dap/gpu_requests.h"

#include <google/protobuf/util/json_util.h>

#include <cstdint>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "proto/json.h"

namespace jdbg::dap {
namespace {

template <typename Message>
absl::StatusOr<Message> ReadMessage(const Json& arguments) {
  Message message;
  const auto parsed = google::protobuf::util::JsonStringToMessage(arguments.dump(), &message);
  if (parsed.ok()) return message;
  return absl::InvalidArgumentError(absl::StrCat("the arguments are no ", message.GetTypeName(),
                                                 ": ", std::string(parsed.message())));
}

template <typename Message>
absl::StatusOr<Message> ReadWithFrame(Json arguments, const StopState& state) {
  const int64_t id = arguments.value("frameId", int64_t{0});
  if (arguments.erase("frameId") == 0) return ReadMessage<Message>(arguments);
  ASSIGN_OR_RETURN(Message message, ReadMessage<Message>(arguments));
  ASSIGN_OR_RETURN(const v1::VariablesRequest locals, state.Find(id));
  *message.mutable_frame() = locals.frame();
  return message;
}

template <typename Message>
Result AsBody(const absl::StatusOr<Message>& message) {
  RETURN_IF_ERROR(message.status());
  ASSIGN_OR_RETURN(const std::string text, ToJson(*message, JsonStyle::kLine));
  return Json::parse(text);
}

}  // namespace

Result AnswerGpuRequest(debug::Session& session, const StopState& state, const Request& request) {
  const Json& arguments = request.arguments;
  const std::stop_token cancel = request.cancel.get_token();
  if (request.command == "jdbg/groupGpuThreads") return AsBody(session.GroupGpuThreads({}, cancel));
  if (request.command == "jdbg/focus") {
    ASSIGN_OR_RETURN(const auto thread, ReadMessage<v1::ThreadId>(arguments));
    RETURN_IF_ERROR(session.Focus(thread));
    return Json();
  }
  if (request.command == "jdbg/compareGpuThreads") {
    ASSIGN_OR_RETURN(const auto wanted, ReadWithFrame<v1::CompareRequest>(arguments, state));
    return AsBody(session.CompareGpuThreads(wanted, cancel));
  }
  if (request.command == "jdbg/readArray") {
    ASSIGN_OR_RETURN(const auto wanted, ReadWithFrame<v1::ArrayRequest>(arguments, state));
    return AsBody(session.ReadArray(wanted, cancel));
  }
  return absl::UnimplementedError("jdbg has no request '" + request.command + "'.");
}

}  // namespace jdbg::dap
