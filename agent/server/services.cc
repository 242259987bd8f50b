#include "agent/server/services.h"

#include <atomic>
#include <thread>

#include "agent/faults/backtrace.h"
#include "agent/probe/describe.h"
#include "agent/probe/processes.h"
#include "agent/server/files_service.h"
#include "agent/server/handle.h"
#include "agent/server/hello.h"
#include "agent/server/lease_service.h"
#include "base/log.h"
#include "jdbg/v1/agent.grpc.pb.h"
#include "jdbg/v1/sessions.grpc.pb.h"

namespace jdbg::agent {
namespace {

using grpc::ServerContext;

class AgentService final : public v1::Agent::Service {
 public:
  explicit AgentService(const System& system) : system_(system) {}

 private:
  grpc::Status Hello(ServerContext* /*context*/, const v1::HelloRequest* /*request*/,
                     v1::HelloResponse* response) override {
    *response = MakeHello(getpid());
    return grpc::Status::OK;
  }

  grpc::Status Describe(ServerContext* /*context*/, const v1::DescribeRequest* request,
                        v1::DescribeResponse* response) override {
    return Handle([&] {
      *response = DescribeBoard(system_, *request);
      return absl::OkStatus();
    });
  }

  grpc::Status ListProcesses(ServerContext* /*context*/, const v1::ListProcessesRequest* request,
                             v1::ListProcessesResponse* response) override {
    return Handle([&] {
      ASSIGN_OR_RETURN(*response, agent::ListProcesses(system_, *request));
      for (v1::RunningProcess& process : *response->mutable_processes()) {
        if (!process.has_access() || !process.container().empty()) continue;
        NoteLibraries(static_cast<pid_t>(process.pid()), *process.mutable_access());
      }
      return absl::OkStatus();
    });
  }

  const System& system_;
};

class SessionsService final : public v1::Sessions::Service {
 public:
  SessionsService(const Home& home, DeployStore& deploys, Leases& leases, SessionTable& sessions)
      : home_(home), deploys_(deploys), leases_(leases), sessions_(sessions) {}

 private:
  using Stream = grpc::ServerReaderWriter<v1::SessionEvent, v1::SessionRequest>;

  absl::StatusOr<std::shared_ptr<Session>> Open(const v1::SessionRequest& first,
                                                const ServerContext& context, Stream& stream) {
    if (first.has_resume()) return sessions_.Find(first.resume().id());
    if (!first.has_start()) return absl::InvalidArgumentError("begin with `start` or `resume`");
    ASSIGN_OR_RETURN(Fd in_use, home_.LockInUse());
    SessionClaims claims;
    if (first.start().has_pin()) {
      ASSIGN_OR_RETURN(claims.build, SessionBuild::Pin(deploys_, first.start().pin()));
    }
    if (first.start().has_lease()) {
      v1::LeaseRequest request = first.start().lease();
      request.set_is_hold(first.start().has_hold());
      request.set_grace_seconds(first.start().grace_seconds());
      const auto pass_on = [&](const v1::LeaseEvent& news) {
        v1::SessionEvent event;
        *event.mutable_lease() = news;
        return stream.Write(event) && !context.IsCancelled();
      };
      ASSIGN_OR_RETURN(claims.lease, Lease::Acquire(leases_, request, pass_on));
    }
    ASSIGN_OR_RETURN(std::shared_ptr<Session> session,
                     sessions_.Start(first.start(), std::move(in_use), std::move(claims)));
    // The client never learns its id, so it would hold the board for its whole grace time.
    if (context.IsCancelled()) session->Abort("its start was cancelled");
    return session;
  }

  grpc::Status Connect(ServerContext* context, Stream* stream) override {
    return Handle([&] {
      v1::SessionRequest request;
      stream->Read(&request);
      ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, Open(request, *context, *stream));
      ASSIGN_OR_RETURN(const Session::Attachment attachment, session->Attach(request.resume()));

      std::atomic<bool> reading = true;
      const std::jthread writer([&] {
        while (const std::optional<v1::SessionEvent> event = session->NextEvent(attachment)) {
          if (!stream->Write(*event)) return;
        }
        // Another client has taken over, and only a cancellation ends the Read below.
        if (reading) context->TryCancel();
      });
      absl::Status status;
      while (status.ok() && stream->Read(&request)) status = session->Apply(attachment, request);
      reading = false;
      session->Detach(attachment);
      return status;
    });
  }

  grpc::Status List(ServerContext* /*context*/, const v1::ListSessionsRequest* /*request*/,
                    v1::ListSessionsResponse* response) override {
    *response = sessions_.List();
    return grpc::Status::OK;
  }

  grpc::Status Repin(ServerContext* /*context*/, const v1::RepinRequest* request,
                     v1::RepinResponse* response) override {
    return Handle([&] {
      ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, sessions_.Find(request->id()));
      if (session->build() == nullptr) return absl::OkStatus();
      ASSIGN_OR_RETURN(*response->mutable_program(), session->build()->Repin(request->pin()));
      return absl::OkStatus();
    });
  }

  const Home& home_;
  DeployStore& deploys_;
  Leases& leases_;
  SessionTable& sessions_;
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Home& home, const System& system,
                                                         DeployStore& deploys, Leases& leases,
                                                         SessionTable& sessions) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<AgentService>(system));
  services.push_back(MakeFilesService(deploys, system, home.folder()));
  services.push_back(std::make_unique<SessionsService>(home, deploys, leases, sessions));
  services.push_back(MakeLeaseService(leases, system));
  return services;
}

}  // namespace jdbg::agent
