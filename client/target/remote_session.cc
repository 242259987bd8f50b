#include "client/target/remote_session.h"

#include "proto/protocol.h"

namespace jdbg {
namespace {

RemoteSession::Outcome ToOutcome(const v1::Exit& exit) {
  if (exit.has_failure()) return absl::AbortedError(exit.failure() + "\nStart it again.");
  return ExitStatus{.code = exit.code(), .signal = exit.signal()};
}

absl::Status WhyOver(SessionCall& call) {
  RETURN_IF_ERROR(call.Finish());
  return absl::UnavailableError("the agent closed the session without saying why");
}

absl::StatusOr<v1::SessionEvent::Opened> Open(SessionCall& call, const v1::StartSession& start,
                                              const LeaseListener& on_lease) {
  v1::SessionRequest request;
  *request.mutable_start() = start;
  call.Write(request);
  for (v1::SessionEvent event; call.Read(event);) {
    if (event.has_opened()) return event.opened();
    if (on_lease) on_lease(event.lease());
  }
  return WhyOver(call);
}

}  // namespace

absl::StatusOr<std::unique_ptr<RemoteSession>> RemoteSession::Start(AgentClient& agent,
                                                                    const v1::StartSession& start,
                                                                    Handlers handlers) {
  ASSIGN_OR_RETURN(std::unique_ptr<SessionCall> call, agent.ConnectSession());
  ASSIGN_OR_RETURN(v1::SessionEvent::Opened opened, Open(*call, start, handlers.on_lease));
  return std::unique_ptr<RemoteSession>(
      new RemoteSession(std::move(call), std::move(opened), std::move(handlers)));
}

absl::Status RemoteSession::StartAndLeave(AgentClient& agent, const v1::StartSession& start,
                                          const LeaseListener& on_lease) {
  ASSIGN_OR_RETURN(const std::unique_ptr<SessionCall> call, agent.ConnectSession());
  RETURN_IF_ERROR(Open(*call, start, on_lease).status());
  return call->Finish();
}

RemoteSession::RemoteSession(std::unique_ptr<SessionCall> call, v1::SessionEvent::Opened opened,
                             Handlers handlers)
    : call_(std::move(call)),
      opened_(std::move(opened)),
      handlers_(std::move(handlers)),
      receiver_([this] { Receive(); }) {}

RemoteSession::~RemoteSession() {
  End();
  receiver_.join();
  if (!exit_.has_restored() || !handlers_.on_lease) return;
  v1::LeaseEvent event;
  *event.mutable_restored() = exit_.restored();
  handlers_.on_lease(event);
}

void RemoteSession::Write(const v1::SessionRequest& request) {
  const std::lock_guard lock(write_mutex_);
  // A failure shows up in the receiving thread.
  if (!finished_writing_) call_->Write(request);
}

void RemoteSession::Send(v1::Stream stream, absl::string_view data) {
  v1::SessionRequest request;
  v1::Chunk& chunk = *request.mutable_input();
  chunk.set_stream(stream);
  for (; !data.empty(); data.remove_prefix(chunk.data().size())) {
    chunk.set_data(std::string(data.substr(0, kReadSize)));
    std::unique_lock lock(mutex_);
    Offsets& input = inputs_[stream];
    changed_.wait(lock, [&] { return outcome_ || input.HasRoom(); });
    if (outcome_) return;
    chunk.set_offset(std::exchange(input.end, input.end + chunk.data().size()));
    lock.unlock();
    Write(request);
  }
}

bool RemoteSession::Offsets::HasRoom() const {
  return end + kReadSize - acknowledged <= kStreamWindowBytes;
}

bool RemoteSession::HasRoom(v1::Stream stream) {
  const std::lock_guard lock(mutex_);
  return inputs_[stream].HasRoom();
}

void RemoteSession::CloseInput(v1::Stream stream) {
  v1::SessionRequest request;
  request.mutable_input()->set_stream(stream);
  request.mutable_input()->set_last(true);
  {
    const std::lock_guard lock(mutex_);
    request.mutable_input()->set_offset(inputs_[stream].end);
  }
  Write(request);
}

void RemoteSession::Signal(int signal) {
  v1::SessionRequest request;
  request.set_signal(signal);
  Write(request);
}

void RemoteSession::Resize(const v1::TerminalSize& size) {
  v1::SessionRequest request;
  *request.mutable_resize() = size;
  Write(request);
}

std::string RemoteSession::ReclaimInput() {
  v1::SessionRequest request;
  request.mutable_reclaim_input();
  Write(request);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return reclaimed_ || outcome_; });
  return std::exchange(reclaimed_, std::nullopt).value_or("");
}

void RemoteSession::End() {
  v1::SessionRequest request;
  request.mutable_end();
  Write(request);
}

void RemoteSession::Snapshot() {
  v1::SessionRequest request;
  request.mutable_snapshot();
  Write(request);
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

void RemoteSession::Receive() {
  const std::optional<v1::Exit> exit = ReceiveUntilExit();
  exit_ = exit.value_or(v1::Exit());
  End();
  {
    const std::lock_guard lock(write_mutex_);
    finished_writing_ = true;
  }
  const absl::Status why_over = WhyOver(*call_);
  const Outcome outcome = exit ? ToOutcome(*exit) : why_over;
  if (handlers_.on_end) handlers_.on_end(outcome);
  const std::lock_guard lock(mutex_);
  outcome_ = outcome;
  changed_.notify_all();
}

std::optional<v1::Exit> RemoteSession::ReceiveUntilExit() {
  for (v1::SessionEvent event; call_->Read(event);) {
    if (event.has_exited()) return event.exited();
    if (event.has_output()) {
      Deliver(event.output());
      continue;
    }
    const std::lock_guard lock(mutex_);
    if (event.has_acknowledge()) {
      inputs_[event.acknowledge().stream()].acknowledged = event.acknowledge().offset();
    } else if (event.has_reclaimed()) {
      reclaimed_ = event.reclaimed();
    }
    changed_.notify_all();
  }
  return std::nullopt;
}

void RemoteSession::Deliver(const v1::Chunk& chunk) {
  handlers_.on_output(chunk.stream(), chunk.data());
  Offsets& output = outputs_[chunk.stream()];
  output.end = chunk.offset() + chunk.data().size();
  if (output.end - output.acknowledged < kAcknowledgeEveryBytes) return;
  output.acknowledged = output.end;
  v1::SessionRequest request;
  request.mutable_acknowledge()->set_stream(chunk.stream());
  request.mutable_acknowledge()->set_offset(output.end);
  Write(request);
}

}  // namespace jdbg
