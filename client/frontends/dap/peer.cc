#include "client/frontends/dap/peer.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/fd.h"
#include "client/frontends/dap/framing.h"

namespace jdbg::dap {

absl::Status Request::Parse(const std::string& text) {
  // The library copies and prints by recursion.
  constexpr int kMaxDepth = 32;
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < kMaxDepth; };
  Json message = Json::parse(text, is_shallow, /*allow_exceptions=*/false);
  if (!message.is_object()) return absl::InvalidArgumentError("a message is not a JSON object");
  if (message["seq"].is_number_integer()) seq = message["seq"];
  if (message["command"].is_string()) command = message["command"];
  if (message["type"] != "request" || command.empty() || !message["seq"].is_number_integer()) {
    return absl::InvalidArgumentError("a message is not a request with a seq and a command");
  }
  if (message["arguments"].is_null()) return absl::OkStatus();
  if (!message["arguments"].is_object()) {
    return absl::InvalidArgumentError("the arguments of " + command + " are not an object");
  }
  // Some editors write null for what they leave out.
  for (const auto& [name, value] : message["arguments"].items()) {
    if (!value.is_null()) arguments[name] = std::move(value);
  }
  return absl::OkStatus();
}

absl::Status Peer::Learn(const Json& abilities) {
  if (abilities.value("pathFormat", "path") != "path") {
    return absl::InvalidArgumentError("jdbg names files by path\nSet pathFormat to \"path\".");
  }
  first_line_ = abilities.value("linesStartAt1", true) ? 1 : 0;
  first_column_ = abilities.value("columnsStartAt1", true) ? 1 : 0;
  shows_progress_ = abilities.value("supportsProgressReporting", false);
  takes_invalidation_ = abilities.value("supportsInvalidatedEvent", false);
  return absl::OkStatus();
}

void Peer::Respond(const Request& request, const Result& result) {
  Json response = {{"type", "response"},
                   {"request_seq", request.seq},
                   {"command", request.command},
                   {"success", result.ok()}};
  if (result.ok()) {
    response["body"] = result->is_null() ? Json::object() : *result;
  } else {
    const std::string text(result.status().message());
    // The protocol has this word for the answer to a request that was cancelled.
    response["message"] =
        absl::IsCancelled(result.status()) && request.cancel.stop_requested() ? "cancelled" : text;
    // As a variable, since braces in a format name variables.
    response["body"]["error"] = {
        {"id", static_cast<int>(result.status().code())},
        {"format", "{text}"},
        {"variables", {{"text", text}}},
        {"showUser", request.is_start() && !request.cancel.stop_requested()}};
  }
  Write(std::move(response));
}

void Peer::Send(const char* event, Json body) {
  Write({{"type", "event"}, {"event", event}, {"body", std::move(body)}});
}

void Peer::Print(const char* category, const std::string& text) {
  Send("output", {{"category", category}, {"output", text}});
}

void Peer::SendProgress(const char* event, Json body) {
  body["progressId"] = "start";
  if (shows_progress_) Send(event, std::move(body));
}

void Peer::InvalidateVariables() {
  if (takes_invalidation_) Send("invalidated", {{"areas", {"variables"}}});
}

uint32_t Peer::FromItsLine(int64_t line) const {
  return std::clamp<int64_t>(line, first_line_ - 1, INT32_MAX - 1) + 1 - first_line_;
}

Json Peer::Describe(const v1::Breakpoint& breakpoint) const {
  Json described = {{"verified", breakpoint.is_bound()}};
  if (breakpoint.id() != 0) described["id"] = breakpoint.id();
  if (breakpoint.line() != 0) described["line"] = ToItsLine(breakpoint.line());
  if (!breakpoint.is_bound()) {
    described["message"] = breakpoint.message();
    described["reason"] = breakpoint.id() == 0 ? "failed" : "pending";
  }
  return described;
}

// An editor that has gone is noticed at the next read.
void Peer::Write(Json message) {
  const std::lock_guard lock(mutex_);
  message["seq"] = ++last_seq_;
  std::ignore =
      WriteAll(output_, FrameMessage(message.dump(-1, ' ', false, Json::error_handler_t::replace)));
}

}  // namespace jdbg::dap
