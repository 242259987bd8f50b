#include "client/frontends/dap/control.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "client/debug/backend/backend.h"

namespace jdbg::dap {
namespace {

constexpr const char* kLaunchFilter = "kernel-launch";
constexpr const char* kApiErrorFilter = "api-error";

std::string TitleOf(const v1::StartRequest& start) {
  if (start.has_dump()) return "Opening " + start.dump().file();
  if (start.has_attach()) return "Attaching to " + start.attach().process();
  if (start.has_replay()) return "Replaying " + start.replay();
  return start.has_resume() ? "Resuming a session" : "Starting " + start.launch().program();
}

}  // namespace

Json Control::Capabilities() {
  Json capabilities;
  for (const char* name :
       {"supportsCancelRequest", "supportsConfigurationDoneRequest", "supportsFunctionBreakpoints",
        "supportsConditionalBreakpoints", "supportsLogPoints", "supportsEvaluateForHovers",
        "supportsSetVariable", "supportsSetExpression", "supportsCompletionsRequest",
        "supportsExceptionInfoRequest", "supportsDelayedStackTraceLoading",
        "supportsReadMemoryRequest", "supportsDisassembleRequest", "supportsSteppingGranularity"}) {
    capabilities[name] = true;
  }
  capabilities["exceptionBreakpointFilters"] = {
      {{"filter", kLaunchFilter}, {"label", "Kernel launches"}},
      {{"filter", kApiErrorFilter}, {"label", "CUDA API errors"}}};
  return capabilities;
}

Result Control::Start(const Request& request) {
  if (configuration_) {
    return absl::FailedPreconditionError(
        "this adapter has already served a session\nStart another `jdbg dap`.");
  }
  ASSIGN_OR_RETURN(Configuration configuration, Configuration::Read(request));
  if (!configuration.project.empty() && !IsFolder(configuration.project)) {
    return absl::NotFoundError(configuration.project.string() +
                               " is not a folder\nFix \"project\" in the launch configuration.");
  }
  for (const std::string& warning : configuration.warnings)
    peer_.Print("console", absl::StrCat("jdbg: warning: ", warning, "\n"));
  const v1::StartRequest& start = configuration.start;
  peer_.SendProgress("progressStart", {{"title", TitleOf(start)}, {"cancellable", true}});
  const absl::StatusOr<v1::StartResponse> started =
      host_.Start(start, configuration.project, request.cancel.get_token());
  peer_.SendProgress("progressEnd", {});
  RETURN_IF_ERROR(started.status());
  ASSIGN_OR_RETURN(const std::shared_ptr<debug::Session> session, host_.session());
  for (const std::string& text : configuration.optional_commands) {
    v1::CommandRequest command;
    command.set_command(text);
    const std::string output = session->Execute(command).value_or(v1::CommandResponse()).output();
    if (!output.empty()) peer_.Print("console", output);
  }
  started_ = *started;
  configuration_ = std::move(configuration);
  return Json();
}

Result Control::SetBreakpoints(debug::Session& session, const Json& arguments) {
  const auto file = Required<std::string>(arguments.at("source"), "path");
  if (file.empty()) return absl::InvalidArgumentError("The source has no path.");
  return Replace(session, file, arguments.value("breakpoints", Json::array()));
}

Result Control::SetFunctionBreakpoints(debug::Session& session, const Json& arguments) {
  return Replace(session, "", arguments.at("breakpoints"));
}

Result Control::Replace(debug::Session& session, const std::string& file, const Json& breakpoints) {
  v1::SetBreakpointsRequest request;
  request.set_file(file);
  Json described = Json::array();
  for (const Json& breakpoint : breakpoints) {
    if (configuration_->ignores_breakpoints) {
      described.push_back({{"verified", false}, {"message", "Nothing stops in this session."}});
      continue;
    }
    const auto text = [&](const char* name) {
      return breakpoint.value(name, Json()).is_null() ? ""
                                                      : Required<std::string>(breakpoint, name);
    };
    v1::SetBreakpointsRequest::Wanted& wanted = *request.add_breakpoints();
    if (!file.empty()) wanted.set_line(peer_.FromItsLine(Required<int64_t>(breakpoint, "line")));
    wanted.set_function(text("name"));
    wanted.set_condition(text("condition"));
    wanted.set_log_message(text("logMessage"));
  }
  ASSIGN_OR_RETURN(const v1::SetBreakpointsResponse response, session.SetBreakpoints(request));
  for (const v1::Breakpoint& one : response.breakpoints()) described.push_back(peer_.Describe(one));
  return Json{{"breakpoints", described}};
}

Result Control::SetExceptionBreakpoints(debug::Session& session, const Json& arguments) {
  const auto filters = Required<std::vector<std::string>>(arguments, "filters");
  v1::CudaStops ticked;
  ticked.set_on_kernel_launch(std::ranges::count(filters, kLaunchFilter) > 0);
  ticked.set_on_api_error(std::ranges::count(filters, kApiErrorFilter) > 0);
  const absl::Status applied = ApplyStops(session, ticked);
  Json outcome = {{"verified", applied.ok()}};
  if (!applied.ok()) outcome["message"] = std::string(applied.message());
  return Json{{"breakpoints", std::vector(filters.size(), outcome)}};
}

absl::Status Control::ApplyStops(debug::Session& session, const v1::CudaStops& ticked) {
  has_applied_stops_ = true;
  if (configuration_->ignores_breakpoints) {
    return absl::OkStatus();
  }
  v1::CudaStops stops = configuration_->stops;
  stops.MergeFrom(ticked);
  absl::Status status = session.SetCudaStops(stops);
  if (!status.ok()) {
    peer_.Print("console",
                absl::StrCat("Cannot stop at launches or API errors. ", status.message(), "\n"));
  }
  return status;
}

absl::StatusOr<std::optional<v1::Stopped>> Control::FinishConfiguration(debug::Session& session) {
  if (std::exchange(is_configured_, true)) {
    return absl::FailedPreconditionError("The configuration was done already.");
  }
  if (!has_applied_stops_) ApplyStops(session, {}).IgnoreError();
  const v1::StartRequest& start = configuration_->start;
  if (started_.is_running()) return std::nullopt;
  const bool goes_on =
      session.subject().kind == debug::Subject::Kind::kAttach && !configuration_->stays_stopped;
  if (started_.has_stopped() && !start.has_launch() && !goes_on) return started_.stopped();
  v1::ResumeRequest resume;
  if (!started_.has_stopped()) resume.set_motion(v1::ResumeRequest::RUN);
  if (const absl::Status resumed = session.Resume(resume); !resumed.ok()) {
    // Editors do not show this request's error, and would wait for ever.
    peer_.Print("important", absl::StrCat(resumed.message(), "\n"));
    peer_.Send("terminated");
    return resumed;
  }
  return std::nullopt;
}

}  // namespace jdbg::dap
