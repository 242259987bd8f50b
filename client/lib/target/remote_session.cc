#include "client/lib/target/remote_session.h"

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "proto/fields.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

// A session that is to end gets this long for its link to come back. Its grace time does the rest.
constexpr absl::Duration kReconnectTimeToEnd = absl::Seconds(3);

RemoteSession::Outcome ToOutcome(const v1::Exit& exit) {
  if (exit.has_failure()) return absl::AbortedError(exit.failure() + "\nStart it again.");
  return ExitStatus{.code = exit.code(), .signal = exit.signal()};
}

absl::Status WhyOver(SessionCall& call) {
  RETURN_IF_ERROR(call.Finish());
  return absl::UnavailableError("the agent closed the session without saying why");
}

absl::StatusOr<v1::SessionEvent::Opened> AwaitOpened(SessionCall& call,
                                                     const v1::SessionRequest& first,
                                                     const LeaseListener& on_lease) {
  call.Write(first);
  for (v1::SessionEvent event; call.Read(event);) {
    if (event.has_opened()) return event.opened();
    if (on_lease) on_lease(event.lease());
  }
  return WhyOver(call);
}

v1::SessionRequest StartRequest(const AgentClient& agent, const v1::StartSession& start) {
  HideFromLog(ToVector(start.program().arguments()));
  HideFromLog(ToEnvironment(start.program().environment()));
  v1::SessionRequest request;
  *request.mutable_start() = start;
  *request.mutable_start()->mutable_limits() = agent.login_limits();
  return request;
}

v1::SessionRequest InputRequest(v1::Stream stream, uint64_t offset, absl::string_view data,
                                bool is_last) {
  v1::SessionRequest request;
  v1::Chunk& chunk = *request.mutable_input();
  chunk.set_stream(stream);
  chunk.set_offset(offset);
  chunk.set_data(std::string(data));
  chunk.set_last(is_last);
  return request;
}

v1::SessionRequest SignalRequest(int signal) {
  v1::SessionRequest request;
  request.set_signal(signal);
  return request;
}

}  // namespace

absl::StatusOr<std::unique_ptr<RemoteSession>> RemoteSession::Start(AgentClient& agent,
                                                                    const v1::StartSession& start,
                                                                    Handlers handlers) {
  return Open(agent, StartRequest(agent, start), start.grace_seconds(), std::move(handlers));
}

absl::StatusOr<std::unique_ptr<RemoteSession>> RemoteSession::Resume(AgentClient& agent,
                                                                     const v1::SessionSummary& kept,
                                                                     Handlers handlers) {
  v1::SessionRequest request;
  request.mutable_resume()->set_id(kept.id());
  return Open(agent, request, kept.grace_seconds(), std::move(handlers));
}

absl::StatusOr<std::unique_ptr<RemoteSession>> RemoteSession::Open(AgentClient& agent,
                                                                   const v1::SessionRequest& first,
                                                                   uint32_t grace_seconds,
                                                                   Handlers handlers) {
  ASSIGN_OR_RETURN(std::unique_ptr<SessionCall> call, agent.ConnectSession());
  ASSIGN_OR_RETURN(v1::SessionEvent::Opened opened, AwaitOpened(*call, first, handlers.on_lease));
  for (const std::string& warning : opened.warnings()) {
    handlers.on_warning ? handlers.on_warning(warning) : agent.job().Warn(warning);
  }
  // From here on, its owner ends the session in order.
  call->IgnoreJobCancellation();
  Log(kLogSession, absl::StrCat(opened.id(), " is open on ", agent.target().name()));
  return std::unique_ptr<RemoteSession>(new RemoteSession(agent, std::move(call), std::move(opened),
                                                          grace_seconds, std::move(handlers)));
}

absl::StatusOr<v1::SessionEvent::Opened> RemoteSession::StartAndLeave(
    AgentClient& agent, const v1::StartSession& start, const LeaseListener& on_lease) {
  ASSIGN_OR_RETURN(const std::unique_ptr<SessionCall> call, agent.ConnectSession());
  ASSIGN_OR_RETURN(v1::SessionEvent::Opened opened,
                   AwaitOpened(*call, StartRequest(agent, start), on_lease));
  RETURN_IF_ERROR(call->Finish());
  return opened;
}

RemoteSession::RemoteSession(AgentClient& agent, std::unique_ptr<SessionCall> call,
                             v1::SessionEvent::Opened opened, uint32_t grace_seconds,
                             Handlers handlers)
    : agent_(agent),
      opened_(std::move(opened)),
      handlers_(std::move(handlers)),
      reconnect_id_(agent.reconnector().AddSession(absl::Seconds(grace_seconds))),
      call_(std::move(call)) {
  // An earlier client's input that is still on its way to the process counts against the window.
  for (const v1::StreamPosition& taken : opened_.taken()) {
    inputs_[taken.stream()].start = taken.offset();
  }
  for (const v1::StreamPosition& received : opened_.received()) {
    Input& input = inputs_[received.stream()];
    input.bytes.resize(std::min(received.offset() - input.start, kStreamWindowBytes));
  }
  receiver_ = std::jthread([this] { Receive(); });
}

RemoteSession::~RemoteSession() {
  End();
  receiver_.join();
  agent_.reconnector().RemoveSession(reconnect_id_);
  if (!exit_.has_restored() || !handlers_.on_lease) return;
  v1::LeaseEvent event;
  *event.mutable_restored() = exit_.restored();
  handlers_.on_lease(event);
}

bool RemoteSession::Input::HasRoom() const {
  return bytes.size() + kReadSize <= kStreamWindowBytes;
}

void RemoteSession::Input::DropBefore(uint64_t offset) {
  if (offset <= start) return;
  bytes.erase(0, offset - start);
  start = offset;
}

void RemoteSession::Write(const v1::SessionRequest& request) {
  const std::lock_guard lock(write_mutex_);
  // A failure shows up in the receiving thread.
  if (call_ != nullptr) call_->Write(request);
}

void RemoteSession::SendOnEachReconnect(const v1::SessionRequest& request) {
  std::unique_lock lock(mutex_);
  standing_[request.request_case()] = request;
  lock.unlock();
  Write(request);
}

void RemoteSession::Send(v1::Stream stream, absl::string_view data) {
  for (; !data.empty(); data = absl::ClippedSubstr(data, kReadSize)) {
    const absl::string_view part = data.substr(0, kReadSize);
    std::unique_lock lock(mutex_);
    Input& input = inputs_[stream];
    changed_.wait(lock, [&] { return outcome_ || input.HasRoom(); });
    if (outcome_) return;
    const v1::SessionRequest request = InputRequest(stream, input.end(), part, false);
    absl::StrAppend(&input.bytes, part);
    lock.unlock();
    Write(request);
  }
}

bool RemoteSession::HasRoom(v1::Stream stream) {
  const std::lock_guard lock(mutex_);
  return inputs_[stream].HasRoom();
}

void RemoteSession::CloseInput(v1::Stream stream) {
  std::unique_lock lock(mutex_);
  inputs_[stream].is_closed = true;
  const uint64_t end = inputs_[stream].end();
  lock.unlock();
  Write(InputRequest(stream, end, "", true));
}

void RemoteSession::Signal(int signal) {
  const std::lock_guard writing(write_mutex_);
  if (call_ != nullptr && call_->Write(SignalRequest(signal))) return;
  const std::lock_guard lock(mutex_);
  unsent_signal_ = signal;
}

void RemoteSession::Resize(const v1::TerminalSize& size) {
  v1::SessionRequest request;
  *request.mutable_resize() = size;
  SendOnEachReconnect(request);
}

std::string RemoteSession::ReclaimInput() {
  v1::SessionRequest request;
  request.mutable_reclaim_input();
  SendOnEachReconnect(request);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return reclaimed_ || outcome_; });
  return std::exchange(reclaimed_, std::nullopt).value_or("");
}

void RemoteSession::LimitReconnectTimeout(absl::Duration limit) {
  agent_.reconnector().LimitTimeout(reconnect_id_, limit);
}

void RemoteSession::End() {
  if (WaitFor(absl::ZeroDuration())) return;
  LimitReconnectTimeout(kReconnectTimeToEnd);
  v1::SessionRequest request;
  request.mutable_end();
  SendOnEachReconnect(request);
}

void RemoteSession::Snapshot() {
  v1::SessionRequest request;
  request.mutable_snapshot();
  SendOnEachReconnect(request);
}

std::optional<RemoteSession::Outcome> RemoteSession::WaitFor(absl::Duration timeout) {
  std::unique_lock lock(mutex_);
  const auto is_over = [this] { return outcome_.has_value(); };
  if (timeout == absl::InfiniteDuration()) {
    changed_.wait(lock, is_over);
  } else {
    changed_.wait_for(lock, absl::ToChronoMilliseconds(timeout), is_over);
  }
  return outcome_;
}

RemoteSession::Outcome RemoteSession::WaitUnlessCancelled() {
  const std::stop_callback end(agent_.job().stop_token(), [this] { End(); });
  Outcome outcome = Wait();
  RETURN_IF_ERROR(agent_.job().CheckCancelled());
  return outcome;
}

void RemoteSession::Receive() {
  const auto go_on = [this] {
    if (call_ == nullptr) RETURN_IF_ERROR(Reattach());
    return ReceiveUntilExit();
  };
  absl::Status status = agent_.WithReconnect(go_on, reconnect_id_);
  // On a link that is well, the agent has cancelled the call, and says why to a client that asks
  // again.
  if (absl::IsUnavailable(status)) {
    if (absl::Status again = agent_.WithReconnect(go_on, reconnect_id_);
        !absl::IsUnavailable(again)) {
      status = std::move(again);
    }
  }
  const Outcome outcome = status.ok() ? ToOutcome(exit_) : status;
  Log(kLogSession, absl::StrCat(opened_.id(), " ",
                                outcome.ok() ? outcome->Describe() : outcome.status().ToString()));
  if (handlers_.on_end) handlers_.on_end(outcome);
  const std::lock_guard lock(mutex_);
  outcome_ = outcome;
  changed_.notify_all();
}

absl::Status RemoteSession::ReceiveUntilExit() {
  v1::SessionEvent event;
  while (call_->Read(event) && !event.has_exited()) {
    if (event.has_output()) {
      Deliver(event.output());
      continue;
    }
    if (event.has_progress() && handlers_.on_progress) handlers_.on_progress(event.progress());
    const std::lock_guard lock(mutex_);
    if (event.has_acknowledge()) {
      inputs_[event.acknowledge().stream()].DropBefore(event.acknowledge().offset());
    } else if (event.has_reclaimed()) {
      standing_.erase(v1::SessionRequest::kReclaimInput);
      reclaimed_ = event.reclaimed();
    }
    changed_.notify_all();
  }
  std::unique_lock writing(write_mutex_);
  std::unique_ptr<SessionCall> call = std::move(call_);
  writing.unlock();
  if (!event.has_exited()) return WhyOver(*call);
  exit_ = event.exited();
  v1::SessionRequest farewell;
  farewell.mutable_end();
  call->Write(farewell);
  agent_.CloseCall(std::move(call));
  return absl::OkStatus();
}

absl::Status RemoteSession::Reattach() {
  v1::SessionRequest first;
  first.mutable_resume()->set_id(opened_.id());
  first.mutable_resume()->set_epoch(opened_.epoch());
  std::unique_lock writing(write_mutex_);
  for (auto& [stream, output] : outputs_) {
    v1::StreamPosition& position = *first.mutable_resume()->add_received();
    position.set_stream(stream);
    position.set_offset(output.acknowledged = output.received);
  }
  writing.unlock();
  ASSIGN_OR_RETURN(std::unique_ptr<SessionCall> call, agent_.ConnectSession());
  const absl::StatusOr<v1::SessionEvent::Opened> opened = AwaitOpened(*call, first, nullptr);
  if (absl::IsNotFound(opened.status())) {
    return absl::NotFoundError(absl::StrCat(
        "the link to '", agent_.target().name(),
        "' was lost, and the session has ended since\nIts grace time ran out, it was killed, or "
        "the agent or the board was restarted. Start it again."));
  }
  RETURN_IF_ERROR(opened.status());
  call->IgnoreJobCancellation();

  writing.lock();
  std::unique_lock lock(mutex_);
  std::vector<v1::SessionRequest> again;
  for (const v1::StreamPosition& taken : opened->taken()) {
    Input& input = inputs_[taken.stream()];
    input.DropBefore(taken.offset());
    again.push_back(InputRequest(taken.stream(), input.start, input.bytes, input.is_closed));
  }
  if (unsent_signal_) again.push_back(SignalRequest(*std::exchange(unsent_signal_, std::nullopt)));
  for (const auto& [kind, request] : standing_) again.push_back(request);
  changed_.notify_all();
  lock.unlock();
  for (const v1::SessionRequest& request : again) call->Write(request);
  call_ = std::move(call);
  return absl::OkStatus();
}

void RemoteSession::Deliver(const v1::Chunk& chunk) {
  std::unique_lock lock(write_mutex_);
  // A resumed session's output does not begin at zero.
  outputs_.try_emplace(chunk.stream(), Output{.consumed = chunk.offset()}).first->second.received =
      chunk.offset() + chunk.data().size();
  lock.unlock();
  if (handlers_.on_output) handlers_.on_output(chunk.stream(), chunk.data());
  if (!handlers_.acknowledged_later.contains(chunk.stream()))
    Acknowledge(chunk.stream(), chunk.data().size());
}

// Every chunk is acknowledged, so that a client that takes over shows nothing a second time.
void RemoteSession::Acknowledge(v1::Stream stream, size_t bytes) {
  const std::lock_guard lock(write_mutex_);
  Output& output = outputs_[stream];
  output.consumed += bytes;
  if (call_ == nullptr || output.consumed <= output.acknowledged) return;
  v1::SessionRequest request;
  request.mutable_acknowledge()->set_stream(stream);
  request.mutable_acknowledge()->set_offset(output.acknowledged = output.consumed);
  call_->Write(request);
}

}  // namespace jdbg
