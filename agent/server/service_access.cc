#include "agent/server/service_access.h"

#include <fcntl.h>
#include <grpcpp/create_channel_posix.h>

#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "agent/board/lease_queue.h"
#include "agent/board/service_setup.h"
#include "base/clock.h"
#include "base/unix_socket.h"
#include "jdbg/v1/leases.grpc.pb.h"
#include "proto/grpc_status.h"

namespace jdbg::agent {
namespace {

// Long enough for the init system to start a service that has died.
constexpr absl::Duration kRestartTime = absl::Seconds(20);
constexpr const char* kServiceLog = "See `systemctl status jdbg-board` on the board.";

std::unique_ptr<v1::Leases::Stub> MakeStub(Fd socket) {
  SetNonBlocking(socket.get());
  return v1::Leases::NewStub(grpc::CreateInsecureChannelFromFd("board", socket.Release()));
}

absl::Status Explain(const grpc::Status& outcome) {
  absl::Status status = FromGrpc(outcome);
  if (!MeansLostLink(status) && !absl::IsCancelled(status)) return status;
  return absl::AbortedError(absl::StrCat("the board's service ended\nTry again. ", kServiceLog));
}

// It has a connection to itself, so that its lifeline keeps no other claim alive.
class RemoteClaim final : public Claim {
 public:
  RemoteClaim(Fd socket, const v1::LeaseRequest& request)
      : lifeline_(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)),
        stub_(MakeStub(std::move(socket))),
        stream_(stub_->Hold(&context_)) {
    stream_->Write(request);
  }

  ~RemoteClaim() override {
    if (is_finished_) return;
    context_.TryCancel();
    stream_->Finish();
  }

  absl::StatusOr<v1::LeaseEvent> Next() override {
    v1::LeaseEvent event;
    const bool is_read = stream_->Read(&event);
    if (is_read && !event.has_refused() && !event.has_restored()) return event;
    Release();
    is_finished_ = true;
    const absl::Status status = Explain(stream_->Finish());
    if (!is_read) return status.ok() ? Explain(grpc::Status::CANCELLED) : status;
    if (event.has_restored()) return event;
    return absl::Status(static_cast<absl::StatusCode>(event.refused().code()),
                        event.refused().message());
  }

  void Release() override {
    std::call_once(released_, [this] { stream_->WritesDone(); });
  }

  int lifeline() const override { return lifeline_.get(); }

 private:
  const Fd lifeline_;
  const std::unique_ptr<v1::Leases::Stub> stub_;
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::ClientReaderWriter<v1::LeaseRequest, v1::LeaseEvent>> stream_;
  std::once_flag released_;
  bool is_finished_ = false;
};

// A claim in our own queue, whose grant says what was not changed.
class PowerlessClaim final : public Claim {
 public:
  PowerlessClaim(std::unique_ptr<Claim> claim, std::string warning)
      : claim_(std::move(claim)), warning_(std::move(warning)) {}

  absl::StatusOr<v1::LeaseEvent> Next() override {
    absl::StatusOr<v1::LeaseEvent> event = claim_->Next();
    if (event.ok() && event->has_granted()) event->mutable_granted()->add_warnings(warning_);
    return event;
  }

  void Release() override { claim_->Release(); }

 private:
  const std::unique_ptr<Claim> claim_;
  const std::string warning_;
};

std::string Limitation(const absl::Status& no_connection) {
  if (absl::IsPermissionDenied(no_connection)) {
    return "this login is not in group jdbg\nRun `jdbg doctor --fix`; it needs sudo on the board.";
  }
  return "the board's root service is not running\nRun `jdbg doctor --fix`; it needs sudo on the "
         "board.";
}

class ServiceAccess final : public Leases {
 public:
  explicit ServiceAccess(const System& system) : socket_(system.At(kServiceSocket)) {}

  absl::StatusOr<std::unique_ptr<Claim>> Request(const v1::LeaseRequest& request) override {
    absl::StatusOr<Fd> socket = Connect();
    if (socket.ok()) return std::make_unique<RemoteClaim>(*std::move(socket), request);
    if (absl::IsAborted(socket.status())) return socket.status();
    ASSIGN_OR_RETURN(std::unique_ptr<Claim> claim, own_queue_.Request(request));
    std::vector<std::string> names;
    for (const Setting& setting : RequestedSettings(request)) names.push_back(setting.name);
    if (names.empty()) return claim;
    return std::make_unique<PowerlessClaim>(std::move(claim),
                                            absl::StrCat("left the ", absl::StrJoin(names, ", "),
                                                         " alone: ", Limitation(socket.status())));
  }

  absl::StatusOr<v1::LeaseStatus> Status() override {
    absl::StatusOr<Fd> socket = Connect();
    if (socket.ok()) return Ask(*std::move(socket), &Stub::Status, v1::LeaseStatusRequest());
    if (absl::IsAborted(socket.status())) return socket.status();
    ASSIGN_OR_RETURN(v1::LeaseStatus status, own_queue_.Status());
    status.set_limitation(Limitation(socket.status()));
    return status;
  }

  absl::StatusOr<v1::Restored> Restore(const v1::RestoreRequest& request) override {
    absl::StatusOr<Fd> socket = Connect();
    if (absl::IsAborted(socket.status())) return socket.status();
    // A hold from before the service came is still in our own queue.
    ASSIGN_OR_RETURN(v1::Restored restored, own_queue_.Restore(request));
    return socket.ok() ? Ask(*std::move(socket), &Stub::Restore, request) : restored;
  }

 private:
  using Stub = v1::Leases::Stub;

  // Aborted when there is a service, and it is down. To go on without it would jump its queue.
  absl::StatusOr<Fd> Connect() const {
    const absl::Time deadline = MonotonicNow() + kRestartTime;
    for (; MonotonicNow() < deadline; absl::SleepFor(absl::Milliseconds(100))) {
      absl::StatusOr<Fd> socket = ConnectToSocket(socket_);
      if (!absl::IsUnavailable(socket.status())) return socket;
    }
    return absl::AbortedError(absl::StrCat("the board's service does not answer\n", kServiceLog));
  }

  template <typename Request, typename Response>
  static absl::StatusOr<Response> Ask(Fd socket,
                                      grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                   const Request&, Response*),
                                      const Request& request) {
    grpc::ClientContext context;
    Response response;
    RETURN_IF_ERROR(Explain((*MakeStub(std::move(socket)).*method)(&context, request, &response)));
    return response;
  }

  const Path socket_;
  LeaseQueue own_queue_{nullptr};
};

}  // namespace

std::unique_ptr<Leases> ReachBoardService(const System& system) {
  return std::make_unique<ServiceAccess>(system);
}

}  // namespace jdbg::agent
