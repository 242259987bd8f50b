#include "client/frontends/api/service.h"

#include <functional>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/session/session.h"
#include "client/frontends/editor/job_events.h"
#include "client/frontends/editor/text_stream.h"
#include "client/lib/build/builder.h"
#include "client/lib/job/job.h"
#include "client/lib/run/program_io.h"
#include "client/lib/target/remote_session.h"
#include "client/ops/build.h"
#include "client/ops/deploy.h"
#include "client/ops/explain.h"
#include "client/ops/lists.h"
#include "client/ops/run.h"
#include "client/ops/test.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.grpc.pb.h"
#include "jdbg/v1/debug.pb.h"
#include "proto/grpc_status.h"
#include "proto/rewrite.h"

namespace jdbg::api {
namespace {

using debug::Session;
using google::protobuf::Empty;
using grpc::ServerContext;
using grpc::Status;

Status Answer(const absl::Status& status, Empty* /*response*/) {
  return ToGrpc({status.code(), ValidUtf8(status.message())});
}

template <typename Response>
Status Answer(absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return Answer(result.status(), nullptr);
  *response = *std::move(result);
  return Status::OK;
}

// A run's output becomes events, and its input is the request's.
class EventIo final : public ProgramIo {
 public:
  EventIo(EventLog& log, const Job& job, const std::string& input)
      : job_(job),
        input_(input),
        output_(v1::DebugEvent::Output::PROGRAM, std::bind_front(&EventLog::Add, &log)) {}

  int Write(v1::Stream /*stream*/, absl::string_view data) override {
    output_.Add(data, job_.stop_token());
    return 0;
  }

  void Connect(RemoteSession& session, bool /*catches_faults*/) override {
    sender_ = std::jthread([this, &session] {
      session.Send(v1::STREAM_PROGRAM_INPUT, input_);
      session.CloseInput(v1::STREAM_PROGRAM_INPUT);
    });
  }

  bool Disconnect() override {
    sender_.join();
    output_.Flush(job_.stop_token());
    return false;
  }

 private:
  const Job& job_;
  const std::string& input_;
  editor::TextStream output_;
  std::jthread sender_;
};

class DebugService : public v1::Debug::Service {
 public:
  DebugService(std::string target, editor::SessionHost& host, EventLog& log, CallWatcher& calls)
      : target_(std::move(target)), host_(host), log_(log), calls_(calls) {}

  Status Events(ServerContext* context, const v1::EventsRequest* in,
                grpc::ServerWriter<v1::DebugEvent>* out) override {
    out->SendInitialMetadata();
    log_.Follow(
        in->after(), [&](const v1::DebugEvent& event) { return out->Write(event); },
        [&] { return context->IsCancelled(); });
    return Status::OK;
  }

  Status ListTargets(ServerContext* context, const Empty*, v1::TargetListReport* out) override {
    return Operate(*context, out, ops::ListTargets);
  }
  Status ListTargetProcesses(ServerContext* context, const v1::TargetChoice* in,
                             v1::ProcessListReport* out) override {
    return Operate(*context, out,
                   [&](const ops::Caller& caller) { return ops::ListProcesses(caller, *in); });
  }
  Status Build(ServerContext* context, const v1::ProjectRequest* in,
               v1::BuildReport* out) override {
    return Operate(*context, out,
                   [&](const ops::Caller& caller) -> absl::StatusOr<v1::BuildReport> {
                     ASSIGN_OR_RETURN(const Built built, ops::Build(caller, *in));
                     return built.report;
                   });
  }
  Status Deploy(ServerContext* context, const v1::ProjectRequest* in,
                v1::DeployReport* out) override {
    return Operate(*context, out,
                   [&](const ops::Caller& caller) { return ops::Deploy(caller, *in); });
  }
  Status Explain(ServerContext* context, const v1::ExplainRequest* in,
                 v1::Explanation* out) override {
    return Operate(*context, out,
                   [&](const ops::Caller& caller) { return ops::Explain(caller, *in); });
  }
  Status Run(ServerContext* context, const v1::RunRequest* in, v1::TestReport* out) override {
    return Operate(*context, out, [&](const ops::Caller& caller) {
      EventIo io(log_, caller.job, in->input());
      return ops::Run(caller, *in, {io});
    });
  }
  Status Test(ServerContext* context, const v1::TestRequest* in, v1::TestReport* out) override {
    return Operate(*context, out, [&](const ops::Caller& caller) {
      const auto on_result = [&](const v1::TestResult& result, size_t /*done*/, size_t /*total*/) {
        v1::DebugEvent event;
        *event.mutable_test_result() = result;
        RepairUtf8(event);
        log_.Add(std::move(event), caller.job.stop_token());
      };
      return ops::Test(caller, *in, {on_result});
    });
  }

  Status Start(ServerContext* context, const v1::StartRequest* in,
               v1::StartResponse* out) override {
    const CallWatcher::Call call(calls_, *context);
    Status status = Answer(host_.Start(*in, {}, call.stop().get_token()), out);
    // A caller that has given up would never end the session.
    if (status.ok() && context->IsCancelled()) host_.End();
    return status;
  }
  Status End(ServerContext*, const Empty*, Empty*) override {
    host_.End();
    return Status::OK;
  }
  Status Pause(ServerContext*, const Empty*, Empty* out) override {
    const auto session = host_.session();
    if (session.ok()) (*session)->Pause();
    return Answer(session.status(), out);
  }
  Status WriteInput(ServerContext*, const v1::WriteInputRequest* in, Empty* out) override {
    const auto session = host_.session();
    return Answer(session.ok() ? (*session)->WriteInput(*in) : session.status(), out);
  }

  Status SetBreakpoints(ServerContext* context, const v1::SetBreakpointsRequest* in,
                        v1::SetBreakpointsResponse* out) override {
    return Ask(*context, &Session::SetBreakpoints, *in, out);
  }
  Status SetCudaStops(ServerContext* context, const v1::CudaStops* in, Empty* out) override {
    return Ask(*context, &Session::SetCudaStops, *in, out);
  }
  Status Resume(ServerContext* context, const v1::ResumeRequest* in, Empty* out) override {
    return Ask(*context, &Session::Resume, *in, out);
  }
  Status ListThreads(ServerContext* context, const Empty* in, v1::ThreadList* out) override {
    return Ask(*context, &Session::ListThreads, *in, out);
  }
  Status GetStack(ServerContext* context, const v1::StackRequest* in, v1::Stack* out) override {
    return Ask(*context, &Session::GetStack, *in, out);
  }
  Status ListVariables(ServerContext* context, const v1::VariablesRequest* in,
                       v1::VariableList* out) override {
    return Ask(*context, &Session::ListVariables, *in, out);
  }
  Status Evaluate(ServerContext* context, const v1::EvaluateRequest* in,
                  v1::Variable* out) override {
    return Ask(*context, &Session::Evaluate, *in, out);
  }
  Status ReadMemory(ServerContext* context, const v1::MemoryRequest* in, v1::Memory* out) override {
    return Ask(*context, &Session::ReadMemory, *in, out);
  }
  Status Disassemble(ServerContext* context, const v1::DisassembleRequest* in,
                     v1::Disassembly* out) override {
    return Ask(*context, &Session::Disassemble, *in, out);
  }
  Status Execute(ServerContext* context, const v1::CommandRequest* in,
                 v1::CommandResponse* out) override {
    return Ask(*context, &Session::Execute, *in, out);
  }
  Status EvaluateRepl(ServerContext* context, const v1::CommandRequest* in,
                      v1::ReplResponse* out) override {
    return Ask(*context, &Session::EvaluateRepl, *in, out);
  }
  Status Complete(ServerContext* context, const v1::CommandRequest* in,
                  v1::Completions* out) override {
    return Ask(*context, &Session::Complete, *in, out);
  }
  Status Focus(ServerContext* context, const v1::ThreadId* in, Empty* out) override {
    return Ask(*context, &Session::Focus, *in, out);
  }
  Status GroupGpuThreads(ServerContext* context, const Empty* in,
                         v1::GpuThreadGroups* out) override {
    return Ask(*context, &Session::GroupGpuThreads, *in, out);
  }
  Status CompareGpuThreads(ServerContext* context, const v1::CompareRequest* in,
                           v1::Comparison* out) override {
    return Ask(*context, &Session::CompareGpuThreads, *in, out);
  }
  Status ReadArray(ServerContext* context, const v1::ArrayRequest* in,
                   v1::ArraySummary* out) override {
    return Ask(*context, &Session::ReadArray, *in, out);
  }

 private:
  template <typename Response, typename Operation>
  Status Operate(const ServerContext& context, Response* response, Operation operation) {
    const CallWatcher::Call call(calls_, context);
    const Job job = editor::MakeJobWithEvents(std::bind_front(&EventLog::Add, &log_), call.stop());
    Status status = Answer(operation(ops::Caller{.target = target_, .job = job}), response);
    RepairUtf8(*response);
    return status;
  }

  template <typename Operation, typename Request, typename Response>
  Status Ask(const ServerContext& context, Operation operation, const Request& request,
             Response* response) {
    const absl::StatusOr<std::shared_ptr<Session>> session = host_.session();
    if (!session.ok()) return ToGrpc(session.status());
    const CallWatcher::Call call(calls_, context);
    return Answer(std::invoke(operation, **session, request, call.stop().get_token()), response);
  }

  const std::string target_;
  editor::SessionHost& host_;
  EventLog& log_;
  CallWatcher& calls_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDebugService(const std::string& target,
                                                editor::SessionHost& host, EventLog& log,
                                                CallWatcher& calls) {
  return std::make_unique<DebugService>(target, host, log, calls);
}

}  // namespace jdbg::api
