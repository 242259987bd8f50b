#include "client/target/agent_client.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/version.h"
#include "client/target/link.h"
#include "client/target/link_errors.h"
#include "jdbg/v1/agent.grpc.pb.h"
#include "jdbg/v1/files.grpc.pb.h"
#include "jdbg/v1/leases.grpc.pb.h"
#include "jdbg/v1/sessions.grpc.pb.h"
#include "proto/fields.h"
#include "proto/grpc_status.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

std::shared_ptr<grpc::Channel> MakeChannel(Fd socket) {
  // Never undone, since shutting gRPC down would add 10 ms to each command.
  grpc_init();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  SetNonBlocking(socket.get());
  return grpc::CreateCustomInsecureChannelFromFd("agent", socket.Release(), arguments);
}

template <typename Request, typename Response>
class GrpcCall final : public Call<Request, Response> {
 public:
  template <typename Starter>
  GrpcCall(const Starter& start, std::function<absl::Status(const grpc::Status&)> explain)
      : stream_(start(&context_)), explain_(std::move(explain)) {}

  ~GrpcCall() override {
    if (finished_) return;
    context_.TryCancel();
    stream_->Finish();
  }

  bool Write(const Request& request) override { return stream_->Write(request); }
  bool Read(Response& response) override { return stream_->Read(&response); }

  absl::Status Finish() override {
    stream_->WritesDone();
    for (Response ignored; Read(ignored);) {
    }
    finished_ = true;
    return explain_(stream_->Finish());
  }

 private:
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> stream_;
  const std::function<absl::Status(const grpc::Status&)> explain_;
  bool finished_ = false;
};

}  // namespace

class AgentClient::Connection {
 public:
  Connection(v1::Target its_target, std::unique_ptr<Link> its_link)
      : target(std::move(its_target)),
        link(std::move(its_link)),
        channel(MakeChannel(link->TakeSocket())),
        agent(channel),
        files(channel),
        leases(channel),
        sessions(channel) {}

  absl::Status Require(absl::string_view feature) const {
    return RequireFeature(target, hello, feature);
  }

  absl::Status Explain(const grpc::Status& outcome) const {
    absl::Status status = FromGrpc(outcome);
    if (status.ok()) return status;
    if (MeansLostLink(status) || absl::IsCancelled(status)) {
      const std::string errors(absl::StripAsciiWhitespace(link->Errors()));
      return absl::UnavailableError(
          absl::StrCat("the link to '", target.name(),
                       "' was lost: ", errors.empty() ? status.message() : errors,
                       "\nCheck the board and the network, then try again."));
    }
    status = WithContext(status, "on '" + target.name() + "'");
    const bool is_disk_full = absl::StrContains(status.message(), "No space left on device") ||
                              absl::StrContains(status.message(), "the disk is full");
    return is_disk_full ? WithNextStep(status, FullDiskAdvice(target)) : status;
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Ask(Stub& stub,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               const Request& request) {
    grpc::ClientContext context;
    Response response;
    RETURN_IF_ERROR(Explain((stub.*method)(&context, request, &response)));
    return response;
  }

  template <typename Request, typename Response>
  absl::Status AskForMany(std::unique_ptr<grpc::ClientReader<Response>> (v1::Files::Stub::*method)(
                              grpc::ClientContext*, const Request&),
                          const Request& request,
                          const std::function<absl::Status(const Response&)>& consume) {
    grpc::ClientContext context;
    const auto reader = (files.*method)(&context, request);
    absl::Status status;
    for (Response part; status.ok() && reader->Read(&part);) status = consume(part);
    if (!status.ok()) context.TryCancel();
    status.Update(Explain(reader->Finish()));
    return status;
  }

  template <typename Request, typename Response, typename Starter>
  std::unique_ptr<Call<Request, Response>> Stream(const Starter& start) {
    return std::make_unique<GrpcCall<Request, Response>>(
        start, [this](const grpc::Status& outcome) { return Explain(outcome); });
  }

  const v1::Target target;
  const std::unique_ptr<Link> link;
  const std::shared_ptr<grpc::Channel> channel;
  v1::Agent::Stub agent;
  v1::Files::Stub files;
  v1::Leases::Stub leases;
  v1::Sessions::Stub sessions;
  v1::HelloResponse hello;
};

absl::StatusOr<std::unique_ptr<AgentClient>> AgentClient::Connect(const Transport& transport) {
  ASSIGN_OR_RETURN(std::unique_ptr<Link> link, Link::Open(transport));
  auto connection = std::make_unique<Connection>(transport.target(), std::move(link));
  connection->hello = connection->link->greeting().hello();
  if (!connection->link->greeting().has_hello()) {
    v1::HelloRequest request;
    request.set_client_version(Version());
    ASSIGN_OR_RETURN(connection->hello,
                     connection->Ask(connection->agent, &v1::Agent::Stub::Hello, request));
  }
  return std::unique_ptr<AgentClient>(new AgentClient(std::move(connection)));
}

AgentClient::AgentClient(std::unique_ptr<Connection> connection)
    : connection_(std::move(connection)) {}

AgentClient::~AgentClient() = default;

const v1::Target& AgentClient::target() const { return connection_->target; }

const v1::HelloResponse& AgentClient::hello() const { return connection_->hello; }

const Environment& AgentClient::login_environment() const {
  return connection_->link->environment();
}

const std::string& AgentClient::desktop_boot_id() const {
  return connection_->link->greeting().desktop_boot_id();
}

absl::StatusOr<v1::DescribeResponse> AgentClient::Describe(v1::DescribeRequest request) {
  RETURN_IF_ERROR(connection_->Require(kFeatureDescribe));
  if (request.telemetry() || request.all_checks()) {
    RETURN_IF_ERROR(connection_->Require(kFeatureDiagnostics));
  }
  Environment environment = ToEnvironment(request.environment());
  environment.insert(login_environment().begin(), login_environment().end());
  *request.mutable_environment() = ToField(environment);
  return connection_->Ask(connection_->agent, &v1::Agent::Stub::Describe, request);
}

absl::StatusOr<v1::LeaseStatus> AgentClient::LeaseStatus() {
  RETURN_IF_ERROR(connection_->Require(kFeatureLeases));
  return connection_->Ask(connection_->leases, &v1::Leases::Stub::Status, v1::LeaseStatusRequest());
}

absl::StatusOr<v1::Restored> AgentClient::Restore(const v1::RestoreRequest& request) {
  RETURN_IF_ERROR(connection_->Require(kFeatureLeases));
  return connection_->Ask(connection_->leases, &v1::Leases::Stub::Restore, request);
}

absl::StatusOr<std::unique_ptr<DeployCall>> AgentClient::StartDeploy() {
  RETURN_IF_ERROR(connection_->Require(kFeatureDeploy));
  return connection_->Stream<v1::DeployRequest, v1::DeployResponse>(
      [this](grpc::ClientContext* context) { return connection_->files.Deploy(context); });
}

absl::StatusOr<v1::FindProgramResponse> AgentClient::FindProgram(const std::string& name) {
  RETURN_IF_ERROR(connection_->Require(kFeatureDeploy));
  v1::FindProgramRequest request;
  request.set_name(name);
  return connection_->Ask(connection_->files, &v1::Files::Stub::FindProgram, request);
}

absl::StatusOr<v1::FindLibrariesResponse> AgentClient::FindLibraries(
    const v1::FindLibrariesRequest& request) {
  RETURN_IF_ERROR(connection_->Require(kFeatureDeploy));
  return connection_->Ask(connection_->files, &v1::Files::Stub::FindLibraries, request);
}

absl::Status AgentClient::Survey(
    const v1::SurveyRequest& request,
    const std::function<absl::Status(const v1::SurveyResponse&)>& consume) {
  RETURN_IF_ERROR(connection_->Require(kFeatureMirror));
  return connection_->AskForMany(&v1::Files::Stub::Survey, request, consume);
}

absl::Status AgentClient::Fetch(
    const v1::FetchRequest& request,
    const std::function<absl::Status(const v1::FetchResponse&)>& consume) {
  RETURN_IF_ERROR(connection_->Require(kFeatureMirror));
  return connection_->AskForMany(&v1::Files::Stub::Fetch, request, consume);
}

absl::StatusOr<Path> AgentClient::RealPath(const Path& board_path) {
  v1::SurveyRequest request;
  v1::SurveyRequest::Root& root = *request.add_roots();
  root.set_path(board_path);
  root.set_skip(".");
  Path real;
  RETURN_IF_ERROR(Survey(request, [&](const v1::SurveyResponse& part) {
    if (part.roots_size() > 0) real = part.roots(0);
    return absl::OkStatus();
  }));
  return real;
}

absl::Status AgentClient::Download(
    const std::string& board_path,
    const std::function<absl::Status(const v1::ReadResponse&)>& consume, uint64_t limit) {
  RETURN_IF_ERROR(connection_->Require(kFeatureFileAccess));
  v1::ReadRequest request;
  request.set_path(board_path);
  request.set_limit(limit);
  return connection_->AskForMany(&v1::Files::Stub::Read, request, consume);
}

absl::Status AgentClient::DownloadTo(const std::string& board_path, const Path& host_path,
                                     int open_flag) {
  ASSIGN_OR_RETURN(const Fd file, OpenFile(host_path, O_WRONLY | O_CREAT | open_flag));
  return Download(board_path, [&](const v1::ReadResponse& part) {
    return WriteAll(file.get(), part.content()) ? absl::OkStatus()
                                                : ErrnoError("write " + host_path.string());
  });
}

absl::Status AgentClient::Upload(const Path& host_path, const std::string& board_path,
                                 const ProgressCallback& on_progress) {
  RETURN_IF_ERROR(connection_->Require(kFeatureFileAccess));
  ASSIGN_OR_RETURN(const Fd file, OpenFile(host_path, O_RDONLY));
  std::error_code unknown;
  const uint64_t size = std::filesystem::file_size(host_path, unknown);
  grpc::ClientContext context;
  v1::WriteResponse response;
  const auto writer = connection_->files.Write(&context, &response);
  v1::WriteRequest part;
  part.set_path(board_path);
  absl::Status status;
  for (uint64_t sent = 0; writer->Write(part);) {
    sent += part.content().size();
    if (on_progress && !unknown) on_progress(sent, size);
    absl::StatusOr<std::string> content = ReadSome(file.get(), kFilePartBytes);
    status = WithContext(content.status(), host_path.string());
    if (!content.ok() || content->empty()) break;
    part.clear_path();
    part.set_content(*std::move(content));
  }
  writer->WritesDone();
  status.Update(connection_->Explain(writer->Finish()));
  return status;
}

absl::StatusOr<std::unique_ptr<SessionCall>> AgentClient::ConnectSession() {
  RETURN_IF_ERROR(connection_->Require(kFeatureSessions));
  return connection_->Stream<v1::SessionRequest, v1::SessionEvent>(
      [this](grpc::ClientContext* context) { return connection_->sessions.Connect(context); });
}

absl::StatusOr<v1::ListSessionsResponse> AgentClient::ListSessions() {
  RETURN_IF_ERROR(connection_->Require(kFeatureSessions));
  return connection_->Ask(connection_->sessions, &v1::Sessions::Stub::List,
                          v1::ListSessionsRequest());
}

}  // namespace jdbg
