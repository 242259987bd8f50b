#include "agent/server/lease_service.h"

#include <thread>

#include "agent/platform/tegra.h"
#include "jdbg/v1/leases.grpc.pb.h"
#include "proto/grpc_status.h"

namespace jdbg::agent {
namespace {

using grpc::ServerContext;

template <typename Message>
grpc::Status Reply(const absl::StatusOr<Message>& result, Message* response) {
  if (result.ok()) *response = *result;
  return ToGrpc(result.status());
}

class LeaseService final : public v1::Leases::Service {
 public:
  LeaseService(Leases& leases, const System& system) : leases_(leases), system_(system) {}

 private:
  grpc::Status Hold(ServerContext* context,
                    grpc::ServerReaderWriter<v1::LeaseEvent, v1::LeaseRequest>* stream) override {
    v1::LeaseRequest request;
    stream->Read(&request);
    const absl::StatusOr<std::unique_ptr<Claim>> claim = leases_.Request(request);
    if (!claim.ok()) return ToGrpc(claim.status());

    const Wakeup caller_is_done;
    const std::jthread reader([&] {
      stream->Read(&request);
      (*claim)->Release();
      caller_is_done.Raise();
    });
    absl::StatusOr<v1::LeaseEvent> event;
    for (event = (*claim)->Next(); event.ok() && !event->has_restored(); event = (*claim)->Next()) {
      stream->Write(*event);
    }
    stream->Write(event.ok() ? *event : Refusal(event.status()));
    // Only the caller, or a cancellation, ends the Read above.
    if (!WaitReadable({caller_is_done.fd()}, absl::Seconds(5))) context->TryCancel();
    return grpc::Status::OK;
  }

  static v1::LeaseEvent Refusal(const absl::Status& status) {
    v1::LeaseEvent event;
    event.mutable_refused()->set_code(ToGrpc(status).error_code());
    event.mutable_refused()->set_message(std::string(status.message()));
    return event;
  }

  grpc::Status Status(ServerContext* /*context*/, const v1::LeaseStatusRequest* /*request*/,
                      v1::LeaseStatus* response) override {
    const grpc::Status status = Reply(leases_.Status(), response);
    const std::optional<ClockOverride> clock = FindMemoryClockOverride(system_);
    if (const auto hz = clock ? system_.ReadNumber(clock->rate) : std::nullopt) {
      response->set_memory_clock_mhz(*hz / 1'000'000);
    }
    return status;
  }

  grpc::Status Restore(ServerContext* /*context*/, const v1::RestoreRequest* request,
                       v1::Restored* response) override {
    return Reply(leases_.Restore(*request), response);
  }

  Leases& leases_;
  const System& system_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLeaseService(Leases& leases, const System& system) {
  return std::make_unique<LeaseService>(leases, system);
}

}  // namespace jdbg::agent
