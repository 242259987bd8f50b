#include "client/debug/debugger.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/debug/decode.h"
#include "client/debug/known_failures.h"
#include "client/debug/live_gpu.h"
#include "client/debug/setup.h"
#include "client/faults/fault_explainer.h"

namespace jdbg::debug {
namespace {

using Kind = mi::Record::Kind;

constexpr const char* kDumpName = "dump";
constexpr absl::Duration kTimeToQuit = absl::Seconds(5);

const char* RequestFor(Motion motion) {
  switch (motion) {
    case Motion::kRun:
      return "-exec-run";
    case Motion::kContinue:
      return "-exec-continue";
    case Motion::kStepOver:
      return "-exec-next";
    case Motion::kStepInto:
      return "-exec-step";
    case Motion::kStepOut:
      return "-exec-finish";
  }
  return "";
}

}  // namespace

Debugger::Debugger(AgentClient& agent, DebuggerChoice choice, Listener listener)
    : agent_(agent),
      choice_(std::move(choice)),
      listener_(std::move(listener)),
      text_(listener_),
      channel_([this](absl::string_view text) { session_->Send(v1::STREAM_DEBUGGER_INPUT, text); },
               [this](const mi::Record& record) { OnRecord(record); }) {}

Debugger::~Debugger() {
  if (session_ != nullptr) End();
}

absl::StatusOr<std::unique_ptr<Debugger>> Debugger::Start(AgentClient& agent, Options options,
                                                          Listener listener) {
  const std::optional<Dump>& dump = options.dump;
  if (dump && dump->is_gpu && !options.choice.debugger.cuda()) {
    return absl::FailedPreconditionError(absl::StrCat("only cuda-gdb opens a GPU dump, and '",
                                                      agent.target().name(), "' has plain gdb\n",
                                                      kGetCudaGdb));
  }
  if (!dump) RETURN_IF_ERROR(options.choice.obstacle);
  AddToLibraryPath(options.choice.back_end_folder, agent.login_environment(), options.launch);
  v1::StartSession start = options.launch.SessionSettings();
  *start.mutable_debugger() =
      DebuggerProcess(options.choice.debugger.path(), agent.login_environment(), options.launch);
  const bool must_send_dump = dump && !dump->is_on_board && !agent.target().has_local();
  if (dump && !must_send_dump) (*start.mutable_scratch_links())[kDumpName] = dump->path;

  std::unique_ptr<Debugger> debugger(
      new Debugger(agent, std::move(options.choice), std::move(listener)));
  ASSIGN_OR_RETURN(debugger->session_,
                   RemoteSession::Start(agent, start,
                                        {std::bind_front(&Debugger::OnOutput, debugger.get()),
                                         std::bind_front(&Debugger::OnEnd, debugger.get()),
                                         options.launch.on_lease}));
  RETURN_IF_ERROR(debugger->Configure(options.launch, agent.login_environment()));
  if (must_send_dump) {
    RETURN_IF_ERROR(
        agent.Upload(dump->path, debugger->ScratchPath(kDumpName), options.on_progress));
  }
  if (dump) RETURN_IF_ERROR(debugger->OpenDump(*dump));
  return debugger;
}

absl::Status Debugger::Configure(const Launch& launch, const Environment& login) {
  std::vector<std::string> requests = Preferences();
  requests.insert(requests.begin(), kKeepSourceClosed);
  const size_t optional_count = requests.size();
  if (!launch.program.empty()) {
    ASSIGN_OR_RETURN(const auto needed,
                     ProgramCommands(launch, login, session_->opened().terminal()));
    requests.insert(requests.end(), needed.begin(), needed.end());
  }
  for (std::string& request : requests) request = mi::ConsoleRequest(request);

  program_ = launch.program;
  auto real = std::async(std::launch::async, [this] { return agent_.RealPath(program_); });
  const std::vector<mi::Channel::Reply> replies = channel_.CallAll(requests);
  ASSIGN_OR_RETURN(loaded_program_, real.get());
  if (!replies.front().status.ok()) text_.DistrustBoardSource();
  for (size_t i = 0; i < replies.size(); ++i) {
    const absl::Status& status = replies[i].status;
    if (!absl::IsFailedPrecondition(status)) {
      RETURN_IF_ERROR(status);
    } else if (i >= optional_count) {
      return WithNextStep(WithContext(status, "the debugger cannot load the program"),
                          "Check that it is there, and is a binary built for the board's CPU.");
    }
  }
  if (absl::StrContains(absl::AsciiStrToLower(replies.back().printed), "no debugging symbols")) {
    listener_(DebuggerText{absl::StrCat(launch.program.filename().string(),
                                        " has no debug information. Build it with -g -G, as `jdbg "
                                        "deploy` does, and do not strip it.\n"),
                           /*is_warning=*/true});
  }
  return absl::OkStatus();
}

absl::Status Debugger::OpenDump(const Dump& dump) {
  const absl::Status opened = Execute({absl::StrCat("target ", dump.is_gpu ? "cudacore " : "core ",
                                                    ScratchPath(kDumpName).string())});
  return WithContext(opened, "cannot open " + dump.path.string());
}

Path Debugger::ScratchPath(const std::string& name) const {
  return Path(session_->opened().scratch_folder()) / name;
}

void Debugger::End() {
  end_requested_ = true;
  // Left to quit by itself, cuda-gdb releases the GPU and removes its files.
  if (!channel_.is_typing()) {
    channel_.Post("-gdb-exit");
    session_->WaitFor(kTimeToQuit);
  }
  session_->End();
  session_->Wait().IgnoreError();
}

absl::Status Debugger::Execute(const std::vector<std::string>& lines) {
  static const LazyRE2 kStart = {R"(\s*(?:r|ru|run|start|starti)(?:\s|&|$))", RE2::Latin1};
  if (re2::StringPiece line = lines.front(); RE2::Consume(&line, *kStart)) {
    RETURN_IF_ERROR(FollowRedeploy());
  }
  const absl::Status status = TypeAndWait(lines);
  const std::lock_guard lock(mutex_);
  return known_failure_.ok() ? status : std::exchange(known_failure_, absl::OkStatus());
}

// gdb holds on to the version of a deploy that it loaded, and would start that one again.
absl::Status Debugger::FollowRedeploy() {
  if (program_.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Path real, agent_.RealPath(program_));
  if (real.empty() || std::exchange(loaded_program_, real) == real) return absl::OkStatus();
  listener_(DebuggerText{program_.filename().string() + " was deployed again; loading that.\n"});
  if (is_running()) Capture("kill").IgnoreError();
  return Capture(LoadCommand(program_)).status();
}

absl::Status Debugger::TypeAndWait(const std::vector<std::string>& lines) {
  const bool was_running = is_running();
  const int breakpoints_before = breakpoints_created_;
  RETURN_IF_ERROR(channel_.Type(lines));
  static const LazyRE2 kConditionalBreak = {R"(\s*(?:b|br|bre|brea|break|tb|tbreak)\s.*\bif\b.*)"};
  if (breakpoints_created_ == breakpoints_before &&
      RE2::FullMatch(lines.front(), *kConditionalBreak)) {
    return absl::FailedPreconditionError(
        "cuda-gdb did not set the breakpoint. A condition on a kernel's variables works only once "
        "the program has stopped in that kernel.");
  }
  if (was_running || !is_running() ||
      absl::EndsWith(absl::StripTrailingAsciiWhitespace(lines.front()), "&")) {
    return absl::OkStatus();
  }
  // The debugger takes requests again, yet has reported no stop. cuda-gdb does that when it fails
  // in the middle of a step, so ask before waiting.
  ASSIGN_OR_RETURN(const mi::Value info, channel_.Call("-thread-info"));
  const std::vector<mi::Value>& threads = info["threads"].items;
  const auto runs = [](const mi::Value& thread) { return thread["state"].text == "running"; };
  if (std::any_of(threads.begin(), threads.end(), runs)) return WaitForStop().status();
  const std::lock_guard lock(mutex_);
  if (!std::exchange(running_, false)) return absl::OkStatus();
  return absl::FailedPreconditionError("The debugger broke the command off, and reported no stop.");
}

absl::StatusOr<std::string> Debugger::Capture(const std::string& command) {
  return channel_.Capture(command);
}

absl::StatusOr<std::vector<std::string>> Debugger::Complete(const std::string& partial) {
  // Old gdb lacks -complete.
  ASSIGN_OR_RETURN(const std::string text, Capture("complete " + partial));
  std::vector<std::string> lines = SplitLines(text);
  std::erase_if(lines, [](const std::string& line) {
    return absl::StrContains(line, "*** List may be truncated");
  });
  return lines;
}

absl::StatusOr<Stop> Debugger::RunToStart() {
  if (!choice_.can_stop_in_kernels) {
    RETURN_IF_ERROR(WithNextStep(channel_.Call("-break-insert -t main").status(),
                                 "Set a breakpoint, then type `run`."));
    RETURN_IF_ERROR(Execute({"run"}));
    return WaitForStop();
  }
  RETURN_IF_ERROR(Capture("set cuda break_on_launch application").status());
  absl::Status status = Execute({"run"});
  status.Update(Capture("set cuda break_on_launch none").status());
  RETURN_IF_ERROR(status);
  return WaitForStop();
}

absl::Status Debugger::Resume(Motion motion) { return channel_.Call(RequestFor(motion)).status(); }

absl::StatusOr<Stop> Debugger::WaitForStop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !running_; });
  RETURN_IF_ERROR(gone_);
  if (!last_stop_) return absl::FailedPreconditionError("The program is not being run.");
  return *last_stop_;
}

void Debugger::Interrupt() {
  if (channel_.is_typing()) {
    session_->Signal(SIGINT);
  } else if (is_running()) {
    channel_.Post("-exec-interrupt");
  }
}

bool Debugger::is_running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

absl::StatusOr<int> Debugger::InsertBreakpoint(const std::string& location) {
  ASSIGN_OR_RETURN(const mi::Value results,
                   channel_.Call("-break-insert -f -- " + mi::Quote(location)));
  // cuda-gdb can answer ^done and set nothing.
  if (const std::optional<int> number = results["bkpt"]["number"].AsInt()) return *number;
  return absl::FailedPreconditionError("The debugger set no breakpoint at " + location + ".");
}

absl::StatusOr<std::vector<Frame>> Debugger::Backtrace(int max_frames) {
  ASSIGN_OR_RETURN(const mi::Value results,
                   channel_.Call(absl::StrCat("-stack-list-frames 0 ", max_frames - 1)));
  std::vector<Frame> frames;
  for (const mi::Value& frame : results["stack"].items) frames.push_back(DecodeFrame(frame));
  return frames;
}

absl::StatusOr<std::vector<Variable>> Debugger::Variables() {
  ASSIGN_OR_RETURN(const mi::Value results, channel_.Call("-stack-list-variables --simple-values"));
  std::vector<Variable> variables;
  for (const mi::Value& variable : results["variables"].items) {
    variables.push_back({variable["name"].text, variable["type"].text, variable["value"].text});
  }
  return variables;
}

absl::StatusOr<std::string> Debugger::Evaluate(const std::string& expression) {
  ASSIGN_OR_RETURN(const mi::Value results,
                   channel_.Call("-data-evaluate-expression " + mi::Quote(expression)));
  return results["value"].text;
}

absl::StatusOr<Frame> Debugger::FocusOn(const GpuThread& thread) {
  ASSIGN_OR_RETURN(const mi::Value results, channel_.Call(FocusRequest(thread)));
  return DecodeFrame(results["frame"]);
}

absl::StatusOr<std::optional<v1::Explanation>> Debugger::ExplainNewFault(
    const faults::SourceFinder& sources) {
  std::unique_lock lock(mutex_);
  if (!last_stop_ || !IsGpuFault(*last_stop_) || std::exchange(is_stop_explained_, true))
    return std::nullopt;
  const Stop stop = *last_stop_;
  lock.unlock();
  LiveGpu gpu(channel_, agent_);
  ASSIGN_OR_RETURN(const faults::Warp warp, gpu.FaultedWarp(stop));
  v1::Explanation explanation;
  faults::ExplainFault(gpu, {warp}, sources, explanation);
  return explanation;
}

absl::Status Debugger::FocusOn(const v1::Fault& fault) {
  if (!fault.has_thread()) return absl::OkStatus();
  const auto decode = [](const v1::Dim3& index) {
    return Dim3{static_cast<int>(index.x()), static_cast<int>(index.y()),
                static_cast<int>(index.z())};
  };
  RETURN_IF_ERROR(channel_.CallAll({FocusRequest({decode(fault.block()), decode(fault.thread())})})
                      .front()
                      .status);
  // The warp has run on, perhaps into a helper that has no variables.
  constexpr int kFramesSearched = 16;
  ASSIGN_OR_RETURN(const std::vector<Frame> frames, Backtrace(kFramesSearched));
  const auto frame = std::ranges::find_if(frames, [&](const Frame& one) {
    return one.source &&
           Path(one.source->file).filename() == Path(fault.location().file()).filename();
  });
  return Execute({absl::StrCat("frame ", frame == frames.end() ? 0 : frame - frames.begin())});
}

absl::StatusOr<SourceLocation> Debugger::Locate(const std::string& location) {
  ASSIGN_OR_RETURN(const std::string text, Capture("info line " + location));
  static const LazyRE2 kLine = {
      R"re(Line (?:number )?(\d+) (?:of|is out of range for) "(.+)"[ .])re", RE2::Latin1};
  SourceLocation found;
  if (RE2::PartialMatch(text, *kLine, &found.line, &found.file)) return found;
  return absl::FailedPreconditionError(absl::StripAsciiWhitespace(text));
}

void Debugger::OnOutput(v1::Stream stream, absl::string_view data) {
  if (const absl::Status failure = FindKnownFailure(data); !failure.ok()) {
    const std::lock_guard lock(mutex_);
    known_failure_.Update(failure);
  }
  if (stream == v1::STREAM_DEBUGGER_OUTPUT) {
    channel_.Feed(data);
  } else if (stream == v1::STREAM_DEBUGGER_ERRORS) {
    // A debugger that is being ended may complain of it.
    if (!end_requested_) listener_(DebuggerText{std::string(data), /*is_warning=*/true});
  } else {
    listener_(ProgramText{std::string(data), stream == v1::STREAM_PROGRAM_ERRORS});
  }
}

void Debugger::OnRecord(const mi::Record& record) {
  text_.Add(record, channel_.is_typing());
  if (record.Is(Kind::kNotify, "breakpoint-created")) {
    ++breakpoints_created_;
  } else if (record.Is(Kind::kResult, "running") || record.Is(Kind::kExec, "running")) {
    if (!is_running()) listener_(Resumed{});
    SetRunning(true, std::nullopt);
  } else if (record.Is(Kind::kExec, "stopped")) {
    const Stop stop = DecodeStop(record.results);
    listener_(stop);
    SetRunning(false, stop);
  } else if (record.Is(Kind::kNotify, "thread-group-exited") && channel_.is_typing()) {
    // `kill` and `detach` end a program that runs in the background, and report no stop.
    SetRunning(false, std::nullopt);
  }
}

void Debugger::SetRunning(bool running, const std::optional<Stop>& stop) {
  const std::lock_guard lock(mutex_);
  running_ = running;
  last_stop_ = stop;
  is_stop_explained_ = false;
  changed_.notify_all();
}

void Debugger::OnEnd(const RemoteSession::Outcome& outcome) {
  text_.Flush();
  absl::Status status = outcome.status();
  if (outcome.ok() && !outcome->ok() && !end_requested_) {
    status = absl::AbortedError(absl::StrCat(
        Path(choice_.debugger.path()).filename().string(), " ", outcome->Describe(),
        ", and the program was ended with it\nStart again; if that repeats, try another "
        "debugger with --debugger PATH."));
  }
  listener_(Ended{status});
  const absl::Status gone = status.ok() ? absl::CancelledError("the debugger has quit") : status;
  channel_.Close(gone);
  const std::lock_guard lock(mutex_);
  gone_ = gone;
  running_ = false;
  changed_.notify_all();
}

}  // namespace jdbg::debug
