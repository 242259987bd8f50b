#include "client/frontends/api/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <sys/socket.h>

#include "absl/cleanup/cleanup.h"
#include "base/unix_socket.h"
#include "client/frontends/api/event_log.h"
#include "client/frontends/editor/exit_after.h"
#include "client/frontends/editor/workbench.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "jdbg/v1/debug.grpc.pb.h"
#include "proto/grpc_status.h"

namespace jdbg::api {
namespace {

using editor::Session;
using google::protobuf::Empty;
using grpc::ServerContext;
using grpc::Status;

constexpr int kMaxRequestBytes = 1 << 20;

Status Answer(const absl::Status& status, Empty* /*response*/) {
  return ToGrpc({status.code(), editor::ValidUtf8(status.message())});
}

template <typename Response>
Status Answer(absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return Answer(result.status(), nullptr);
  *response = *std::move(result);
  return Status::OK;
}

class DebugService : public v1::Debug::Service {
 public:
  DebugService(editor::Workbench& workbench, EventLog& log) : workbench_(workbench), log_(log) {}

  Status Events(ServerContext* context, const v1::EventsRequest* in,
                grpc::ServerWriter<v1::DebugEvent>* out) override {
    out->SendInitialMetadata();
    log_.Follow(
        in->after(), [&](const v1::DebugEvent& event) { return out->Write(event); },
        [&] { return context->IsCancelled(); });
    return Status::OK;
  }

  Status ListTargets(ServerContext*, const Empty*, v1::TargetListReport* out) override {
    return Answer(workbench_.host().ListTargets(), out);
  }
  Status ListTargetProcesses(ServerContext*, const v1::TargetChoice* in,
                             v1::ProcessListReport* out) override {
    return Answer(workbench_.host().ListProcesses(*in), out);
  }
  Status Build(ServerContext*, const v1::ProjectRequest* in, v1::BuildReport* out) override {
    return Answer(workbench_.Build(*in), out);
  }
  Status Deploy(ServerContext*, const v1::ProjectRequest* in, v1::DeployReport* out) override {
    return Answer(workbench_.Deploy(*in), out);
  }
  Status Explain(ServerContext*, const v1::ExplainRequest* in, v1::Explanation* out) override {
    return Answer(workbench_.host().Explain(*in), out);
  }
  Status Start(ServerContext* context, const v1::StartRequest* in,
               v1::StartResponse* out) override {
    Status status = Answer(workbench_.Start(*in), out);
    // A caller that has given up would never end the session.
    if (status.ok() && context->IsCancelled()) workbench_.End();
    return status;
  }
  Status End(ServerContext*, const Empty*, Empty*) override {
    workbench_.End();
    return Status::OK;
  }

  Status SetBreakpoints(ServerContext*, const v1::SetBreakpointsRequest* in,
                        v1::SetBreakpointsResponse* out) override {
    return Ask(out, &Session::SetBreakpoints, *in);
  }
  Status SetCudaStops(ServerContext*, const v1::CudaStops* in, Empty* out) override {
    return Ask(out, &Session::SetCudaStops, *in);
  }
  Status Resume(ServerContext*, const v1::ResumeRequest* in, Empty* out) override {
    return Ask(out, &Session::Resume, *in);
  }
  Status Pause(ServerContext*, const Empty*, Empty* out) override {
    return Ask(out, &Session::Pause);
  }
  Status WriteInput(ServerContext*, const v1::WriteInputRequest* in, Empty* out) override {
    return Ask(out, &Session::WriteInput, *in);
  }
  Status ListThreads(ServerContext*, const Empty*, v1::ThreadList* out) override {
    return Ask(out, &Session::ListThreads);
  }
  Status GetStack(ServerContext*, const v1::StackRequest* in, v1::Stack* out) override {
    return Ask(out, &Session::GetStack, *in);
  }
  Status ListVariables(ServerContext*, const v1::VariablesRequest* in,
                       v1::VariableList* out) override {
    return Ask(out, &Session::ListVariables, *in);
  }
  Status Evaluate(ServerContext*, const v1::EvaluateRequest* in, v1::Variable* out) override {
    return Ask(out, &Session::Evaluate, *in);
  }
  Status ReadMemory(ServerContext*, const v1::MemoryRequest* in, v1::Memory* out) override {
    return Ask(out, &Session::ReadMemory, *in);
  }
  Status Disassemble(ServerContext*, const v1::DisassembleRequest* in,
                     v1::Disassembly* out) override {
    return Ask(out, &Session::Disassemble, *in);
  }
  Status Execute(ServerContext*, const v1::CommandRequest* in, v1::CommandResponse* out) override {
    return Ask(out, &Session::Execute, *in);
  }
  Status Complete(ServerContext*, const v1::CommandRequest* in, v1::Completions* out) override {
    return Ask(out, &Session::Complete, *in);
  }
  Status Focus(ServerContext*, const v1::ThreadId* in, Empty* out) override {
    return Ask(out, &Session::Focus, *in);
  }
  Status GroupGpuThreads(ServerContext*, const Empty*, v1::GpuThreadGroups* out) override {
    return Ask(out, &Session::GroupGpuThreads);
  }
  Status CompareGpuThreads(ServerContext*, const v1::CompareRequest* in,
                           v1::Comparison* out) override {
    return Ask(out, &Session::CompareGpuThreads, *in);
  }
  Status ReadArray(ServerContext*, const v1::ArrayRequest* in, v1::ArraySummary* out) override {
    return Ask(out, &Session::ReadArray, *in);
  }

 private:
  template <typename Response, typename Operation, typename... Request>
  Status Ask(Response* response, Operation operation, const Request&... request) {
    const absl::StatusOr<std::shared_ptr<Session>> session = workbench_.session();
    if (!session.ok()) return ToGrpc(session.status());
    return Answer(std::invoke(operation, **session, request...), response);
  }

  editor::Workbench& workbench_;
  EventLog& log_;
};

absl::StatusOr<Fd> ListenPrivately(const Path& socket) {
  const mode_t kind = Lstat(socket).st_mode;
  if (kind != 0 && (!S_ISSOCK(kind) || ConnectToSocket(socket).ok())) {
    return absl::AlreadyExistsError(socket.string() + " is in use\nName another with --socket.");
  }
  absl::StatusOr<Fd> listener = ListenOnSocket(socket);
  RETURN_IF_ERROR(WithNextStep(listener.status(), "Name another with --socket."));
  if (chmod(socket.c_str(), 0600) != 0) return ErrnoError("protect " + socket.string());
  return listener;
}

// The socket's mode came only after it was made.
void AcceptThisUser(const Fd& listener, grpc::Server& server) {
  Fd connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (const std::optional<ucred> peer = PeerOf(connection); peer && peer->uid == geteuid()) {
    grpc::AddInsecureChannelFromFd(&server, connection.Release());
  }
}

}  // namespace

absl::Status Serve(editor::Host& host, const ServerOptions& options) {
  const Wakeup stop;
  const SignalWatcher signals({SIGINT, SIGTERM, SIGHUP}, [&](int) { stop.Raise(); });
  ASSIGN_OR_RETURN(const Fd listener, ListenPrivately(options.socket));
  absl::Cleanup remove = [&] { unlink(options.socket.c_str()); };
  if (!WriteAll(STDOUT_FILENO, options.socket.string() + "\n")) return ErrnoError("write the path");
  const Fd input = options.ends_with_input ? editor::Duplicate(STDIN_FILENO) : Fd();

  EventLog log;
  ASSIGN_OR_RETURN(const auto workbench,
                   editor::Workbench::Create(host, std::bind_front(&EventLog::Add, &log)));
  DebugService service(*workbench, log);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.RegisterService(&service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::InternalError("cannot start gRPC");

  while (true) {
    const std::optional<int> ready = WaitReadable({stop.fd(), listener.get(), input.get()});
    if (ready == listener.get()) {
      AcceptThisUser(listener, *server);
    } else if (ready == stop.fd() || ReadSome(input.get()).value_or("").empty()) {
      break;
    }
  }
  log.StopWaiting();
  workbench->End();
  log.Close();
  std::move(remove).Invoke();
  const editor::ExitAfter last_resort;
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  return absl::OkStatus();
}

}  // namespace jdbg::api
