#include "agent/server/services.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "agent/files/deploy_update.h"
#include "agent/probe/describe.h"
#include "agent/server/lease_service.h"
#include "base/version.h"
#include "jdbg/v1/agent.grpc.pb.h"
#include "jdbg/v1/files.grpc.pb.h"
#include "jdbg/v1/sessions.grpc.pb.h"
#include "proto/grpc_status.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

using grpc::ServerContext;

// Runs a call's body. std::filesystem reports some failures by throwing, and those are the
// caller's to see.
template <typename Body>
grpc::Status Handle(const Body& body) {
  try {
    return ToGrpc(body());
  } catch (const std::filesystem::filesystem_error& error) {
    return ToGrpc(ErrnoError("use " + error.path1().string(), error.code().value()));
  }
}

class AgentService final : public v1::Agent::Service {
 public:
  explicit AgentService(const System& system) : system_(system) {}

 private:
  grpc::Status Hello(ServerContext* /*context*/, const v1::HelloRequest* /*request*/,
                     v1::HelloResponse* response) override {
    utsname system{};
    uname(&system);
    response->set_agent_version(Version());
    for (absl::string_view feature : kAllFeatures) response->add_features(std::string(feature));
    response->set_architecture(system.machine);
    response->set_pid(getpid());
    return grpc::Status::OK;
  }

  grpc::Status Describe(ServerContext* /*context*/, const v1::DescribeRequest* request,
                        v1::DescribeResponse* response) override {
    return Handle([&] {
      *response = DescribeBoard(system_, *request);
      return absl::OkStatus();
    });
  }

  const System& system_;
};

class FilesService final : public v1::Files::Service {
 public:
  explicit FilesService(const Home& home) : store_(home.deploys()) {}

 private:
  grpc::Status Deploy(
      ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::DeployResponse, v1::DeployRequest>* stream) override {
    return Handle([&] {
      v1::DeployRequest request;
      if (!stream->Read(&request) || !request.has_manifest()) {
        return absl::InvalidArgumentError("a deploy begins with its manifest");
      }
      ASSIGN_OR_RETURN(auto update,
                       DeployUpdate::Begin(store_, std::move(*request.mutable_manifest())));
      v1::DeployResponse response;
      response.mutable_needed()->mutable_entries()->Add(update->needed().begin(),
                                                        update->needed().end());
      stream->Write(response);
      while (!update->has_all_content() && stream->Read(&request)) {
        RETURN_IF_ERROR(update->AddContent(request.content()));
      }
      ASSIGN_OR_RETURN(*response.mutable_done(), update->Commit());
      stream->Write(response);
      return absl::OkStatus();
    });
  }

  grpc::Status FindProgram(ServerContext* /*context*/, const v1::FindProgramRequest* request,
                           v1::FindProgramResponse* response) override {
    return Handle([&] {
      ASSIGN_OR_RETURN(*response, store_.FindProgram(request->name()));
      return absl::OkStatus();
    });
  }

  grpc::Status Read(ServerContext* /*context*/, const v1::ReadRequest* request,
                    grpc::ServerWriter<v1::ReadResponse>* writer) override {
    return Handle([&] {
      ASSIGN_OR_RETURN(Fd file, OpenFile(request->path(), O_RDONLY));
      v1::ReadResponse response;
      std::error_code unknown;
      response.set_size(std::filesystem::file_size(request->path(), unknown));
      uint64_t left = request->limit() == 0 ? UINT64_MAX : request->limit();
      do {
        absl::StatusOr<std::string> part =
            ReadSome(file.get(), std::min<uint64_t>(left, kFilePartBytes));
        RETURN_IF_ERROR(WithContext(part.status(), request->path()));
        left -= part->size();
        response.set_content(*std::move(part));
      } while (!response.content().empty() && writer->Write(response));
      return absl::OkStatus();
    });
  }

  grpc::Status Write(ServerContext* /*context*/, grpc::ServerReader<v1::WriteRequest>* reader,
                     v1::WriteResponse* /*response*/) override {
    return Handle([&] {
      v1::WriteRequest request;
      if (!reader->Read(&request)) return absl::InvalidArgumentError("no path was given");
      const std::string path = request.path();
      ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC));
      do {
        if (!WriteAll(file.get(), request.content())) return ErrnoError("write " + path);
      } while (reader->Read(&request));
      return absl::OkStatus();
    });
  }

  const DeployStore store_;
};

class SessionsService final : public v1::Sessions::Service {
 public:
  SessionsService(const Home& home, Leases& leases, SessionTable& sessions)
      : home_(home), leases_(leases), sessions_(sessions) {}

 private:
  using Stream = grpc::ServerReaderWriter<v1::SessionEvent, v1::SessionRequest>;

  absl::StatusOr<std::shared_ptr<Session>> Open(const v1::SessionRequest& first,
                                                const ServerContext& context, Stream& stream) {
    if (first.has_resume()) return sessions_.Find(first.resume().id());
    if (!first.has_start()) return absl::InvalidArgumentError("begin with `start` or `resume`");
    ASSIGN_OR_RETURN(Fd in_use, home_.LockInUse());
    std::unique_ptr<Lease> lease;
    if (first.start().has_lease()) {
      v1::LeaseRequest request = first.start().lease();
      request.set_is_hold(first.start().has_hold());
      request.set_grace_seconds(first.start().grace_seconds());
      const auto pass_on = [&](const v1::LeaseEvent& news) {
        v1::SessionEvent event;
        *event.mutable_lease() = news;
        return stream.Write(event) && !context.IsCancelled();
      };
      ASSIGN_OR_RETURN(lease, Lease::Acquire(leases_, request, pass_on));
    }
    return sessions_.Start(first.start(), std::move(in_use), std::move(lease));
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

  const Home& home_;
  Leases& leases_;
  SessionTable& sessions_;
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Home& home, const System& system,
                                                         Leases& leases, SessionTable& sessions) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<AgentService>(system));
  services.push_back(std::make_unique<FilesService>(home));
  services.push_back(std::make_unique<SessionsService>(home, leases, sessions));
  services.push_back(MakeLeaseService(leases, system));
  return services;
}

}  // namespace jdbg::agent
