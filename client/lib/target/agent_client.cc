#include "client/lib/target/agent_client.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>

#include <atomic>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/version.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/target/installer.h"
#include "client/lib/target/link.h"
#include "client/lib/target/link_errors.h"
#include "client/lib/target/spare_link.h"
#include "jdbg/v1/agent.grpc.pb.h"
#include "jdbg/v1/files.grpc.pb.h"
#include "jdbg/v1/leases.grpc.pb.h"
#include "jdbg/v1/sessions.grpc.pb.h"
#include "proto/fields.h"
#include "proto/grpc_status.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

// Between attempts at a new link.
constexpr absl::Duration kFirstPause = absl::Milliseconds(50);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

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
      : explain_(std::move(explain)), stream_(start(&context_)) {}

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
  const std::function<absl::Status(const grpc::Status&)> explain_;
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> stream_;
  bool finished_ = false;
};

}  // namespace

class AgentClient::Connection : public std::enable_shared_from_this<Connection> {
 public:
  static absl::StatusOr<std::shared_ptr<Connection>> Open(const Transport& transport) {
    ASSIGN_OR_RETURN(std::unique_ptr<Link> link, Link::Open(transport));
    auto connection = std::make_shared<Connection>(transport.target(), std::move(link));
    if (connection->greeting.has_hello()) return connection;
    v1::HelloRequest request;
    request.set_client_version(Version());
    grpc::ClientContext context;
    RETURN_IF_ERROR(connection->Explain(
        connection->agent.Hello(&context, request, connection->greeting.mutable_hello())));
    return connection;
  }

  Connection(v1::Target its_target, std::unique_ptr<Link> its_link)
      : target(std::move(its_target)),
        link(std::move(its_link)),
        channel(MakeChannel(link->TakeSocket())),
        agent(channel),
        files(channel),
        leases(channel),
        sessions(channel),
        greeting(link->greeting()),
        heartbeat(std::bind_front(&Connection::KeepAlive, this)) {}

  // gRPC answers the agent's pings only during a call. None is made while the reader of a program's
  // output pauses, and the agent would take the link for lost.
  void KeepAlive(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    while (!stopped.wait_for(lock, stop, std::chrono::milliseconds(kPingIntervalMs / 2),
                             [&] { return stop.stop_requested(); })) {
      grpc::ClientContext context;
      const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
      v1::HelloResponse ignored;
      if (!agent.Hello(&context, {}, &ignored).ok()) return;
    }
  }

  absl::Status Explain(const grpc::Status& outcome) {
    absl::Status status = FromGrpc(outcome);
    if (status.ok()) return status;
    if (MeansLostLink(status) || absl::IsCancelled(status)) {
      is_lost = is_lost || !absl::IsCancelled(status);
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

  // The call keeps the connection alive.
  template <typename Request, typename Response, typename Starter>
  std::unique_ptr<Call<Request, Response>> Stream(const Starter& start) {
    return std::make_unique<GrpcCall<Request, Response>>(
        start, std::bind_front(&Connection::Explain, shared_from_this()));
  }

  absl::Status Upload(const Path& host_path, const std::string& board_path,
                      const ProgressCallback& on_progress) {
    ASSIGN_OR_RETURN(const Fd file, OpenFile(host_path, O_RDONLY));
    std::error_code unknown;
    const uint64_t size = std::filesystem::file_size(host_path, unknown);
    grpc::ClientContext context;
    v1::WriteResponse response;
    const auto writer = files.Write(&context, &response);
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
    status.Update(Explain(writer->Finish()));
    return status;
  }

  const v1::Target target;
  const std::unique_ptr<Link> link;
  const std::shared_ptr<grpc::Channel> channel;
  v1::Agent::Stub agent;
  v1::Files::Stub files;
  v1::Leases::Stub leases;
  v1::Sessions::Stub sessions;
  v1::Greeting greeting;
  std::atomic<bool> is_lost = false;
  // Last, so that it ends first.
  const std::jthread heartbeat;
};

absl::StatusOr<std::unique_ptr<AgentClient>> AgentClient::Connect(const Transport& transport) {
  ASSIGN_OR_RETURN(std::unique_ptr<AgentClient> agent, Open(transport));
  if (agent->Require(kFeatureBuilds).ok()) return agent;
  if (!transport.target().has_local()) {
    ASSIGN_OR_RETURN(const InstalledAgent survey, FindInstalledAgent(transport));
    ASSIGN_OR_RETURN(const bool is_installed, InstallAgent(transport, survey));
    if (is_installed)
      Tell(absl::StrCat("upgraded the agent on '", transport.target().name(), "' to ", Version()));
  }
  // The old `serve` makes way once nothing is connected to it. One with sessions stays.
  constexpr int kAttempts = 10;
  for (int attempt = 0; attempt < kAttempts && !agent->Require(kFeatureBuilds).ok(); ++attempt) {
    ASSIGN_OR_RETURN(const v1::ListSessionsResponse running, agent->ListSessions());
    if (!running.sessions().empty()) break;
    const Transport without_spare = agent->transport_;
    agent.reset();
    TakeSpareLink(transport).IgnoreError();
    absl::SleepFor(attempt * kFirstPause);
    ASSIGN_OR_RETURN(agent, Open(without_spare));
  }
  return agent;
}

absl::StatusOr<std::unique_ptr<AgentClient>> AgentClient::Open(const Transport& transport) {
  ASSIGN_OR_RETURN(std::shared_ptr<Connection> connection, Connection::Open(transport));
  return std::unique_ptr<AgentClient>(new AgentClient(transport, std::move(connection)));
}

AgentClient::AgentClient(Transport transport, std::shared_ptr<Connection> connection)
    : transport_(std::move(transport)),
      greeting_(connection->greeting),
      login_environment_(ToEnvironment(greeting_.environment())),
      connection_(std::move(connection)) {
  transport_.NeverAsk();
  transport_.UseSpareLinks(false);
}

AgentClient::~AgentClient() = default;

absl::Status AgentClient::Require(absl::string_view feature) const {
  return RequireFeature(target(), hello(), feature);
}

std::shared_ptr<AgentClient::Connection> AgentClient::current() {
  const std::lock_guard lock(mutex_);
  return connection_;
}

void AgentClient::SetPatience(absl::Duration patience) {
  const std::lock_guard lock(mutex_);
  patience_ = patience;
}

void AgentClient::LimitPatience(absl::Duration limit) {
  const std::lock_guard lock(mutex_);
  patience_ = std::min(patience_, limit);
  patience_changed_.notify_all();
}

void AgentClient::HangUp() {
  LimitPatience(absl::ZeroDuration());
  current()->link->Cut();
}

absl::Status AgentClient::WithReconnect(const std::function<absl::Status()>& attempt) {
  while (true) {
    const std::shared_ptr<Connection> used = current();
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || !used->is_lost) return status;
    const absl::Status replaced = Replace(*used);
    if (!replaced.ok()) return absl::IsCancelled(replaced) ? status : replaced;
  }
}

// Cancelled means that it was not tried.
absl::Status AgentClient::Replace(const Connection& lost) {
  const std::lock_guard turn(replacing_);
  std::unique_lock lock(mutex_);
  if (connection_.get() != &lost) return absl::OkStatus();
  if (patience_ == absl::ZeroDuration()) return absl::CancelledError();
  const std::string loss = absl::StrCat("the link to '", target().name(), "' was lost");
  Tell(absl::StrCat(loss, "; trying again for ", FormatSeconds(absl::ToInt64Seconds(patience_))));
  const absl::Time start = MonotonicNow();
  for (absl::Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    lock.unlock();
    absl::StatusOr<std::shared_ptr<Connection>> next = Connection::Open(transport_);
    lock.lock();
    if (next.ok()) {
      connection_ = *std::move(next);
      Tell("the link is back");
      return absl::OkStatus();
    }
    const auto is_too_late = [&] { return MonotonicNow() - start >= patience_; };
    if (absl::IsUnauthenticated(next.status()) ||
        patience_changed_.wait_for(lock, absl::ToChronoMilliseconds(pause), is_too_late)) {
      patience_ = absl::ZeroDuration();
      return absl::UnavailableError(absl::StrCat(
          loss, ": ", next.status().message(),
          "\nWhile its grace time lasts, `jdbg session resume` takes the session up."));
    }
  }
}

template <typename Response, typename Stub, typename Method, typename Request>
absl::StatusOr<Response> AgentClient::Ask(absl::string_view feature, Stub Connection::*stub,
                                          Method method, const Request& request) {
  RETURN_IF_ERROR(Require(feature));
  Response response;
  RETURN_IF_ERROR(WithReconnect([&] {
    const std::shared_ptr<Connection> connection = current();
    grpc::ClientContext context;
    return connection->Explain(
        std::invoke(method, (*connection).*stub, &context, request, &response));
  }));
  return response;
}

absl::StatusOr<v1::DescribeResponse> AgentClient::Describe(v1::DescribeRequest request) {
  if (request.telemetry() || request.all_checks()) RETURN_IF_ERROR(Require(kFeatureDiagnostics));
  if (request.debug_servers()) RETURN_IF_ERROR(Require(kFeatureDebugServer));
  Environment environment = ToEnvironment(request.environment());
  environment.insert(login_environment().begin(), login_environment().end());
  *request.mutable_environment() = ToField(environment);
  return Ask<v1::DescribeResponse>(kFeatureDescribe, &Connection::agent, &v1::Agent::Stub::Describe,
                                   request);
}

absl::StatusOr<v1::ListProcessesResponse> AgentClient::ListProcesses(
    const v1::ListProcessesRequest& request) {
  return Ask<v1::ListProcessesResponse>(kFeatureAttach, &Connection::agent,
                                        &v1::Agent::Stub::ListProcesses, request);
}

absl::StatusOr<v1::LeaseStatus> AgentClient::LeaseStatus() {
  return Ask<v1::LeaseStatus>(kFeatureLeases, &Connection::leases, &v1::Leases::Stub::Status,
                              v1::LeaseStatusRequest());
}

absl::StatusOr<v1::Restored> AgentClient::Restore(const v1::RestoreRequest& request) {
  return Ask<v1::Restored>(kFeatureLeases, &Connection::leases, &v1::Leases::Stub::Restore,
                           request);
}

absl::StatusOr<std::unique_ptr<DeployCall>> AgentClient::StartDeploy() {
  RETURN_IF_ERROR(Require(kFeatureBuilds));
  const std::shared_ptr<Connection> connection = current();
  return connection->Stream<v1::DeployRequest, v1::DeployResponse>(
      [&](grpc::ClientContext* context) { return connection->files.Deploy(context); });
}

absl::StatusOr<v1::FindProgramResponse> AgentClient::FindProgram(
    const v1::FindProgramRequest& request) {
  return Ask<v1::FindProgramResponse>(kFeatureBuilds, &Connection::files,
                                      &v1::Files::Stub::FindProgram, request);
}

absl::StatusOr<v1::ListDeploysResponse> AgentClient::ListDeploys() {
  return Ask<v1::ListDeploysResponse>(kFeatureBuilds, &Connection::files,
                                      &v1::Files::Stub::ListDeploys, v1::ListDeploysRequest());
}

absl::StatusOr<v1::RemoveDeployResponse> AgentClient::RemoveDeploy(
    const v1::RemoveDeployRequest& request) {
  return Ask<v1::RemoveDeployResponse>(kFeatureBuilds, &Connection::files,
                                       &v1::Files::Stub::RemoveDeploy, request);
}

absl::StatusOr<v1::FindLibrariesResponse> AgentClient::FindLibraries(
    const v1::FindLibrariesRequest& request) {
  return Ask<v1::FindLibrariesResponse>(kFeatureDeploy, &Connection::files,
                                        &v1::Files::Stub::FindLibraries, request);
}

absl::Status AgentClient::Survey(
    const v1::SurveyRequest& request,
    const std::function<absl::Status(const v1::SurveyResponse&)>& consume) {
  RETURN_IF_ERROR(Require(kFeatureMirror));
  return current()->AskForMany(&v1::Files::Stub::Survey, request, consume);
}

absl::Status AgentClient::Fetch(
    const v1::FetchRequest& request,
    const std::function<absl::Status(const v1::FetchResponse&)>& consume) {
  RETURN_IF_ERROR(Require(kFeatureMirror));
  return current()->AskForMany(&v1::Files::Stub::Fetch, request, consume);
}

absl::StatusOr<std::vector<BoardFile>> AgentClient::Identify(
    const std::vector<std::string>& board_paths) {
  v1::IdentifyRequest request;
  *request.mutable_paths() = ToField(board_paths);
  ASSIGN_OR_RETURN(const v1::IdentifyResponse response,
                   Ask<v1::IdentifyResponse>(kFeatureDebugServer, &Connection::files,
                                             &v1::Files::Stub::Identify, request));
  std::vector<BoardFile> files(response.files().begin(), response.files().end());
  files.resize(board_paths.size());
  return files;
}

absl::Status AgentClient::Download(
    const std::string& board_path,
    const std::function<absl::Status(const v1::ReadResponse&)>& consume, uint64_t limit) {
  RETURN_IF_ERROR(Require(kFeatureFileAccess));
  v1::ReadRequest request;
  request.set_path(board_path);
  request.set_limit(limit);
  uint64_t consumed = 0;
  return WithReconnect([&] {
    uint64_t to_skip = consumed;
    return current()->AskForMany<v1::ReadRequest, v1::ReadResponse>(
        &v1::Files::Stub::Read, request, [&](v1::ReadResponse part) {
          const size_t known = std::min<uint64_t>(to_skip, part.content().size());
          part.mutable_content()->erase(0, known);
          to_skip -= known;
          consumed += part.content().size();
          return consume(part);
        });
  });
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
  RETURN_IF_ERROR(Require(kFeatureFileAccess));
  return WithReconnect([&] { return current()->Upload(host_path, board_path, on_progress); });
}

absl::StatusOr<std::unique_ptr<SessionCall>> AgentClient::ConnectSession() {
  RETURN_IF_ERROR(Require(kFeatureSessions));
  const std::shared_ptr<Connection> connection = current();
  return connection->Stream<v1::SessionRequest, v1::SessionEvent>(
      [&](grpc::ClientContext* context) { return connection->sessions.Connect(context); });
}

void AgentClient::CloseCall(std::unique_ptr<SessionCall> call) {
  if (!current()->link->is_spare()) return call->Finish().IgnoreError();
  // Never destroyed: that would cancel the call, and the agent would drop what it has not read.
  static auto* const kOpenCalls = new std::vector<std::unique_ptr<SessionCall>>;
  const std::lock_guard lock(mutex_);
  kOpenCalls->push_back(std::move(call));
}

absl::StatusOr<v1::ListSessionsResponse> AgentClient::ListSessions() {
  return Ask<v1::ListSessionsResponse>(kFeatureSessions, &Connection::sessions,
                                       &v1::Sessions::Stub::List, v1::ListSessionsRequest());
}

absl::StatusOr<Path> AgentClient::Repin(const std::string& session_id,
                                        const std::optional<v1::BuildPin>& pin) {
  if (!Require(kFeatureBuilds).ok()) return Path();
  v1::RepinRequest request;
  request.set_id(session_id);
  if (pin) *request.mutable_pin() = *pin;
  ASSIGN_OR_RETURN(const v1::RepinResponse response,
                   Ask<v1::RepinResponse>(kFeatureBuilds, &Connection::sessions,
                                          &v1::Sessions::Stub::Repin, request));
  return Path(response.program());
}

}  // namespace jdbg
