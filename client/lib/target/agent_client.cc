#include "client/lib/target/agent_client.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>

#include <atomic>
#include <future>
#include <optional>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "client/lib/target/link.h"
#include "client/lib/target/link_errors.h"
#include "jdbg/v1/agent.grpc.pb.h"
#include "jdbg/v1/files.grpc.pb.h"
#include "jdbg/v1/leases.grpc.pb.h"
#include "jdbg/v1/sessions.grpc.pb.h"
#include "proto/fields.h"
#include "proto/grpc_status.h"
#include "proto/protocol.h"
#include "recorder/variant_format.h"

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

// The context of one call. It is logged, and cancelled with the job.
class CallContext {
 public:
  CallContext(const char* name, const Job& job) : name_(name) {
    cancel_.emplace(job.stop_token(), [this] { context_.TryCancel(); });
    Log(kLogCall, absl::StrCat(name, " starts"));
  }

  grpc::ClientContext* get() { return &context_; }
  void IgnoreJobCancellation() { cancel_.reset(); }
  absl::Status Finish(absl::Status outcome) const {
    LogCall(name_, start_, outcome);
    return outcome;
  }

 private:
  const char* const name_;
  const absl::Time start_ = MonotonicNow();
  grpc::ClientContext context_;
  std::optional<std::stop_callback<std::function<void()>>> cancel_;
};

template <typename Request, typename Response>
class GrpcCall final : public Call<Request, Response> {
 public:
  template <typename Starter>
  GrpcCall(const char* name, const Job& job, const Starter& start,
           std::function<absl::Status(const grpc::Status&)> explain)
      : explain_(std::move(explain)), context_(name, job), stream_(start(context_.get())) {}

  ~GrpcCall() override {
    if (finished_) return;
    context_.get()->TryCancel();
    stream_->Finish();
    context_.Finish(absl::OkStatus()).IgnoreError();
  }

  bool Write(const Request& request) override { return stream_->Write(request); }
  bool Read(Response& response) override { return stream_->Read(&response); }
  void IgnoreJobCancellation() override { context_.IgnoreJobCancellation(); }

  absl::Status Finish() override {
    stream_->WritesDone();
    for (Response ignored; Read(ignored);) {
    }
    finished_ = true;
    return context_.Finish(explain_(stream_->Finish()));
  }

 private:
  const std::function<absl::Status(const grpc::Status&)> explain_;
  CallContext context_;
  const std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> stream_;
  bool finished_ = false;
};

}  // namespace

class AgentClient::Connection : public std::enable_shared_from_this<Connection> {
 public:
  static absl::StatusOr<std::shared_ptr<Connection>> Open(const Transport& transport) {
    ASSIGN_OR_RETURN(std::unique_ptr<Link> link, Link::Open(transport));
    auto connection = std::make_shared<Connection>(transport, std::move(link));
    HideFromLog(ToEnvironment(connection->greeting.environment()));
    if (connection->greeting.has_hello()) return connection;
    CallContext context("Hello", transport.job());
    RETURN_IF_ERROR(context.Finish(connection->Explain(
        connection->agent.Hello(context.get(), {}, connection->greeting.mutable_hello()))));
    return connection;
  }

  Connection(const Transport& transport, std::unique_ptr<Link> its_link)
      : target(transport.target()),
        job(transport.job()),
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
      std::future<bool> answer = std::async(std::launch::async, [&] {
        v1::HelloResponse ignored;
        return agent.Hello(&context, {}, &ignored).ok();
      });
      // gRPC gives a silent link up only after its pending write, which a stall never lets end.
      constexpr std::chrono::milliseconds kPatience(kPingIntervalMs + kPingTimeoutMs);
      if (answer.wait_for(kPatience) == std::future_status::timeout) link->Cut();
      if (!answer.get()) return;
    }
  }

  absl::Status Explain(const grpc::Status& outcome) {
    absl::Status status = FromGrpc(outcome);
    if (status.ok()) return status;
    if (absl::IsCancelled(status)) RETURN_IF_ERROR(job.CheckCancelled());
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
  absl::Status AskForMany(const char* name,
                          std::unique_ptr<grpc::ClientReader<Response>> (v1::Files::Stub::*method)(
                              grpc::ClientContext*, const Request&),
                          const Request& request,
                          const std::function<absl::Status(const Response&)>& consume) {
    CallContext context(name, job);
    const auto reader = (files.*method)(context.get(), request);
    absl::Status status;
    for (Response part; status.ok() && reader->Read(&part);) status = consume(part);
    if (!status.ok()) context.get()->TryCancel();
    status.Update(Explain(reader->Finish()));
    return context.Finish(status);
  }

  // The call keeps the connection alive.
  template <typename Request, typename Response, typename Starter>
  std::unique_ptr<Call<Request, Response>> Stream(const char* name, const Starter& start) {
    return std::make_unique<GrpcCall<Request, Response>>(
        name, job, start, std::bind_front(&Connection::Explain, shared_from_this()));
  }

  absl::Status Upload(const Path& host_path, const std::string& board_path,
                      const ProgressCallback& on_progress) {
    ASSIGN_OR_RETURN(const Fd file, OpenFile(host_path, O_RDONLY));
    std::error_code unknown;
    const uint64_t size = std::filesystem::file_size(host_path, unknown);
    CallContext context("Write", job);
    // GPU code with its debug information, which a user waits for.
    if (Path(board_path).filename().string().starts_with(recorder::kVariantPrefix))
      context.get()->set_compression_algorithm(GRPC_COMPRESS_DEFLATE);
    v1::WriteResponse response;
    const auto writer = files.Write(context.get(), &response);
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
    return context.Finish(status);
  }

  const v1::Target target;
  const Job job;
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

absl::StatusOr<std::unique_ptr<AgentClient>> AgentClient::ConnectToAnyVersion(
    const Transport& transport) {
  ASSIGN_OR_RETURN(std::shared_ptr<Connection> connection, Connection::Open(transport));
  return std::unique_ptr<AgentClient>(new AgentClient(transport, std::move(connection)));
}

AgentClient::AgentClient(Transport transport, std::shared_ptr<Connection> connection)
    : transport_(std::move(transport)),
      greeting_(connection->greeting),
      login_environment_(ToEnvironment(greeting_.environment())),
      reconnector_(target().name(), job()),
      connection_(std::move(connection)) {
  transport_.NeverAsk();
  transport_.UseSpareLinks(false);
}

AgentClient::~AgentClient() = default;

std::shared_ptr<AgentClient::Connection> AgentClient::current() {
  const std::lock_guard lock(mutex_);
  return connection_;
}

void AgentClient::HangUp() {
  reconnector_.Disable();
  current()->link->Cut();
}

absl::Status AgentClient::WithReconnect(const std::function<absl::Status()>& attempt,
                                        Reconnector::SessionId session) {
  while (true) {
    const int generation = reconnector_.generation();
    const std::shared_ptr<Connection> used = current();
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || !used->is_lost) return status;
    const auto connect = [this](absl::Duration timeout) {
      Transport transport = transport_;
      transport.LimitGreetingTimeout(timeout);
      ASSIGN_OR_RETURN(std::shared_ptr<Connection> next, Connection::Open(transport));
      const std::lock_guard lock(mutex_);
      connection_.swap(next);
      return absl::OkStatus();
    };
    const absl::Status replaced = reconnector_.Replace(generation, session, connect);
    if (!replaced.ok()) return absl::IsCancelled(replaced) ? status : replaced;
  }
}

template <typename Response, typename Stub, typename Method, typename Request>
absl::StatusOr<Response> AgentClient::Ask(const char* name, Stub Connection::*stub, Method method,
                                          const Request& request) {
  Response response;
  RETURN_IF_ERROR(WithReconnect([&] {
    const std::shared_ptr<Connection> connection = current();
    CallContext context(name, job());
    return context.Finish(connection->Explain(
        std::invoke(method, (*connection).*stub, context.get(), request, &response)));
  }));
  return response;
}

absl::StatusOr<v1::DescribeResponse> AgentClient::Describe(v1::DescribeRequest request) {
  Environment environment = ToEnvironment(request.environment());
  environment.insert(login_environment().begin(), login_environment().end());
  *request.mutable_environment() = ToField(environment);
  return Ask<v1::DescribeResponse>("Describe", &Connection::agent, &v1::Agent::Stub::Describe,
                                   request);
}

absl::StatusOr<v1::ListProcessesResponse> AgentClient::ListProcesses(
    const v1::ListProcessesRequest& request) {
  return Ask<v1::ListProcessesResponse>("ListProcesses", &Connection::agent,
                                        &v1::Agent::Stub::ListProcesses, request);
}

absl::StatusOr<v1::LeaseStatus> AgentClient::LeaseStatus() {
  return Ask<v1::LeaseStatus>("Status", &Connection::leases, &v1::Leases::Stub::Status,
                              v1::LeaseStatusRequest());
}

absl::StatusOr<v1::Restored> AgentClient::Restore(const v1::RestoreRequest& request) {
  return Ask<v1::Restored>("Restore", &Connection::leases, &v1::Leases::Stub::Restore, request);
}

absl::StatusOr<std::unique_ptr<DeployCall>> AgentClient::StartDeploy() {
  const std::shared_ptr<Connection> connection = current();
  return connection->Stream<v1::DeployRequest, v1::DeployResponse>(
      "Deploy", [&](grpc::ClientContext* context) { return connection->files.Deploy(context); });
}

absl::StatusOr<v1::FindProgramResponse> AgentClient::FindProgram(
    const v1::FindProgramRequest& request) {
  return Ask<v1::FindProgramResponse>("FindProgram", &Connection::files,
                                      &v1::Files::Stub::FindProgram, request);
}

absl::StatusOr<v1::ListDeploysResponse> AgentClient::ListDeploys() {
  return Ask<v1::ListDeploysResponse>("ListDeploys", &Connection::files,
                                      &v1::Files::Stub::ListDeploys, v1::ListDeploysRequest());
}

absl::StatusOr<v1::ListCrashesResponse> AgentClient::ListCrashes(v1::ListCrashesRequest request) {
  request.set_client_time(absl::ToUnixSeconds(absl::Now()));
  return Ask<v1::ListCrashesResponse>("ListCrashes", &Connection::files,
                                      &v1::Files::Stub::ListCrashes, request);
}

absl::StatusOr<v1::RemoveDeployResponse> AgentClient::RemoveDeploy(
    const v1::RemoveDeployRequest& request) {
  return Ask<v1::RemoveDeployResponse>("RemoveDeploy", &Connection::files,
                                       &v1::Files::Stub::RemoveDeploy, request);
}

absl::StatusOr<v1::FindLibrariesResponse> AgentClient::FindLibraries(
    const v1::FindLibrariesRequest& request) {
  return Ask<v1::FindLibrariesResponse>("FindLibraries", &Connection::files,
                                        &v1::Files::Stub::FindLibraries, request);
}

absl::Status AgentClient::Survey(
    const v1::SurveyRequest& request,
    const std::function<absl::Status(const v1::SurveyResponse&)>& consume) {
  return current()->AskForMany("Survey", &v1::Files::Stub::Survey, request, consume);
}

absl::Status AgentClient::Fetch(
    const v1::FetchRequest& request,
    const std::function<absl::Status(const v1::FetchResponse&)>& consume) {
  return current()->AskForMany("Fetch", &v1::Files::Stub::Fetch, request, consume);
}

absl::StatusOr<std::vector<BoardFile>> AgentClient::Identify(
    const std::vector<std::string>& board_paths) {
  v1::IdentifyRequest request;
  *request.mutable_paths() = ToField(board_paths);
  ASSIGN_OR_RETURN(const v1::IdentifyResponse response,
                   Ask<v1::IdentifyResponse>("Identify", &Connection::files,
                                             &v1::Files::Stub::Identify, request));
  std::vector<BoardFile> files(response.files().begin(), response.files().end());
  files.resize(board_paths.size());
  return files;
}

absl::Status AgentClient::Download(
    const std::string& board_path,
    const std::function<absl::Status(const v1::ReadResponse&)>& consume, uint64_t limit,
    uint64_t offset) {
  v1::ReadRequest request;
  request.set_path(board_path);
  request.set_limit(limit);
  request.set_offset(offset);
  uint64_t consumed = 0;
  return WithReconnect([&] {
    uint64_t to_skip = consumed;
    return current()->AskForMany<v1::ReadRequest, v1::ReadResponse>(
        "Read", &v1::Files::Stub::Read, request, [&](v1::ReadResponse part) {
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
  return WithReconnect([&] { return current()->Upload(host_path, board_path, on_progress); });
}

absl::StatusOr<std::unique_ptr<SessionCall>> AgentClient::ConnectSession() {
  const std::shared_ptr<Connection> connection = current();
  return connection->Stream<v1::SessionRequest, v1::SessionEvent>(
      "Session",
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
  return Ask<v1::ListSessionsResponse>("List", &Connection::sessions, &v1::Sessions::Stub::List,
                                       v1::ListSessionsRequest());
}

absl::StatusOr<Path> AgentClient::Repin(const std::string& session_id,
                                        const std::optional<v1::BuildPin>& pin) {
  v1::RepinRequest request;
  request.set_id(session_id);
  if (pin) *request.mutable_pin() = *pin;
  ASSIGN_OR_RETURN(
      const v1::RepinResponse response,
      Ask<v1::RepinResponse>("Repin", &Connection::sessions, &v1::Sessions::Stub::Repin, request));
  return Path(response.program());
}

}  // namespace jdbg
