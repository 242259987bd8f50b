// How a Debugger begins and ends.

#include <future>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/text.h"
#include "client/debug/debugger.h"
#include "client/debug/setup.h"
#include "proto/protocol.h"

namespace jdbg::debug {
namespace {

constexpr const char* kDumpName = "dump";
constexpr const char* kSocketName = "server";
constexpr absl::Duration kTimeToQuit = absl::Seconds(5);
// To pause, and then to clean up after SIGTERM or to be detached from.
constexpr absl::Duration kTimeToTakeLeave = absl::Seconds(15);

// An older agent cannot tell, which costs only some warnings.
absl::StatusOr<BoardFile> IdentifyProgram(AgentClient& board, const Path& program) {
  if (program.empty() || !board.Require(kFeatureDebugServer).ok()) return BoardFile();
  ASSIGN_OR_RETURN(const std::vector<BoardFile> files, board.Identify({program}));
  return files.front();
}

v1::StartSession SettingsOf(const Debugger::Options& options) {
  v1::StartSession start = options.launch.SessionSettings();
  v1::SessionNote& note = *start.mutable_note();
  *note.mutable_debugger() = options.choice.debugger;
  note.set_can_stop_in_kernels(options.choice.can_stop_in_kernels);
  note.set_is_attached(options.process.has_value());
  if (options.child.empty()) note.set_program(options.launch.program);
  return start;
}

bool MustSend(const std::optional<Dump>& dump, const AgentClient& board) {
  return dump && !dump->is_on_board && !board.target().has_local();
}

v1::StartSession BoardSession(const Debugger::Options& options, const AgentClient& board) {
  v1::StartSession start = SettingsOf(options);
  v1::Process& debugger = *start.mutable_debugger();
  debugger =
      DebuggerProcess(options.choice.debugger.path(), board.login_environment(), options.launch);
  if (options.process || !options.child.empty()) PrepareToAttach(debugger);
  if (options.process) AddAttachment(*options.process, debugger);
  if (!options.child.empty()) {
    *start.mutable_follow()->mutable_launcher() = options.launch.Process(board.login_environment());
    start.mutable_follow()->set_child(options.child);
  }
  for (const auto& [name, path] : options.loaded.library_links)
    (*start.mutable_scratch_links())[name] = path;
  if (options.dump && !MustSend(options.dump, board)) {
    (*start.mutable_scratch_links())[kDumpName] = options.dump->path;
  }
  return start;
}

}  // namespace

Debugger::Debugger(AgentClient& board, Options options, Listener listener)
    : board_(board),
      options_(std::move(options)),
      listener_(std::move(listener)),
      text_(std::bind_front(&Debugger::Emit, this)),
      channel_([this](absl::string_view text) { session_->Send(v1::STREAM_DEBUGGER_INPUT, text); },
               std::bind_front(&Debugger::OnRecord, this),
               options_.kept ? absl::ToUnixMillis(absl::Now()) : 1),
      builds_(board, options_.jdbg_home.empty() ? std::nullopt
                                                : std::optional(SymbolStore(options_.jdbg_home))),
      breakpoints_({.channel = channel_,
                    .builds = builds_,
                    .listener = std::bind_front(&Debugger::Emit, this),
                    .find_source = options_.find_source,
                    .can_stop_in_kernels = choice_.can_stop_in_kernels}) {}

Debugger::~Debugger() {
  if (session_ != nullptr) End();
}

absl::StatusOr<std::unique_ptr<Debugger>> Debugger::Start(AgentClient& board, Options options,
                                                          Listener listener) {
  ASSIGN_OR_RETURN(std::unique_ptr<Debugger> debugger,
                   Open(board, std::move(options), std::move(listener)));
  RETURN_IF_ERROR(debugger->Prepare());
  return debugger;
}

absl::StatusOr<std::unique_ptr<Debugger>> Debugger::Open(AgentClient& board, Options options,
                                                         Listener listener) {
  const std::optional<Dump>& dump = options.dump;
  if (dump && dump->is_gpu && !options.choice.debugger.cuda()) {
    return absl::FailedPreconditionError(absl::StrCat("only cuda-gdb opens a GPU dump, and '",
                                                      board.target().name(), "' has plain gdb\n",
                                                      kGetCudaGdb));
  }
  if (!dump) RETURN_IF_ERROR(options.choice.obstacle);
  if (!options.child.empty()) RETURN_IF_ERROR(board.Require(kFeatureAttach));
  AddToLibraryPath(options.choice.back_end_folder, board.login_environment(), options.launch);
  std::unique_ptr<Debugger> debugger(new Debugger(board, std::move(options), std::move(listener)));
  RETURN_IF_ERROR(debugger->OpenSession());
  if (debugger->choice_.host != nullptr) RETURN_IF_ERROR(debugger->OpenTunnel());
  RETURN_IF_ERROR(debugger->FindPinnedBuild());
  return debugger;
}

absl::Status Debugger::OpenSession() {
  RemoteSession::Handlers handlers = {.on_output = std::bind_front(&Debugger::OnOutput, this),
                                      .on_end = std::bind_front(&Debugger::OnEnd, this)};
  if (choice_.host != nullptr) {
    // It has no grace time: with this client goes the way to its server.
    v1::StartSession start;
    *start.mutable_debugger() = DebuggerProcess(choice_.debugger.path(),
                                                choice_.host->login_environment(), {.folder = "/"});
    ASSIGN_OR_RETURN(session_, RemoteSession::Start(*choice_.host, start, std::move(handlers)));
    return absl::OkStatus();
  }
  handlers.on_lease = options_.launch.on_lease;
  // The program has the keyboard while the debugger is waiting for it.
  running_ = options_.kept || !options_.child.empty();
  if (options_.process || !options_.child.empty()) HoldEvents();
  ASSIGN_OR_RETURN(
      session_, options_.kept ? RemoteSession::Resume(board_, *options_.kept, std::move(handlers))
                              : RemoteSession::Start(board_, BoardSession(options_, board_),
                                                     std::move(handlers)));
  return absl::OkStatus();
}

absl::Status Debugger::OpenTunnel() {
  const Launch& launch = options_.launch;
  root_.emplace(board_, remote::BoardRoot::Options{.folder = ScratchPath("root"),
                                                   .working_folder = launch.folder,
                                                   .jdbg_home = options_.jdbg_home,
                                                   .on_progress = options_.on_progress});
  std::unique_lock lock(mutex_);
  root_prefix_ = root_->folder();
  lock.unlock();
  remote::Tunnel::Options tunnel{
      .start = SettingsOf(options_),
      .handlers = {.on_output = std::bind_front(&Debugger::OnServerOutput, this),
                   .on_end = std::bind_front(&Debugger::OnServerEnd, this),
                   .on_lease = launch.on_lease},
      .socket = ScratchPath(kSocketName),
      .on_missing_library = [this](const absl::Status& error) {
        Emit(DebuggerText{absl::StrCat("A library will lack its symbols: ", error.message(), "\n"),
                          /*is_warning=*/true});
      }};
  *tunnel.start.mutable_debugger() =
      ServerProcess(choice_.server.path(), board_.login_environment(), launch);
  ASSIGN_OR_RETURN(tunnel.word_bytes, root_->ProvideProgram(launch.program));
  ASSIGN_OR_RETURN(tunnel_, remote::Tunnel::Start(board_, *root_, std::move(tunnel)));
  return absl::OkStatus();
}

absl::Status Debugger::FindPinnedBuild() {
  Launch& launch = options_.launch;
  if (!launch.pin) return absl::OkStatus();
  const Path program = Path(session().opened().build_folder()) / launch.pin->program();
  RETURN_IF_ERROR(MoveLaunch(program, root_.has_value(), launch));
  // The tree may have had another build while the session waited for the board.
  return root_ ? root_->ProvideProgram(launch.program).status() : absl::OkStatus();
}

absl::Status Debugger::Prepare() {
  if (options_.kept) {
    RETURN_IF_ERROR(TakeUp());
  } else if (options_.process || !options_.child.empty()) {
    RETURN_IF_ERROR(AwaitProcess());
  } else {
    RETURN_IF_ERROR(Load());
    if (options_.dump) RETURN_IF_ERROR(OpenDump(*options_.dump));
  }
  is_ready_ = true;
  return absl::OkStatus();
}

// Sends the preferences, and then `needed`. Returns all the replies.
absl::StatusOr<std::vector<mi::Channel::Reply>> Debugger::Configure(
    std::vector<std::string> needed) {
  std::vector<std::string> requests = {mi::ConsoleRequest(kKeepSourceClosed)};
  for (const std::string& command : Preferences()) requests.push_back(mi::ConsoleRequest(command));
  const size_t optional_count = requests.size();
  requests.insert(requests.end(), needed.begin(), needed.end());

  auto identified =
      std::async(std::launch::async, IdentifyProgram, std::ref(board_), options_.launch.program);
  std::vector<mi::Channel::Reply> replies = channel_.CallAll(requests);
  if (!replies.front().status.ok()) text_.DistrustBoardSource();
  for (size_t i = 0; i < replies.size(); ++i) {
    const absl::Status& status = replies[i].status;
    if (i >= optional_count || !absl::IsFailedPrecondition(status)) RETURN_IF_ERROR(status);
  }
  ASSIGN_OR_RETURN(const BoardFile program, identified.get());
  loaded_program_ = program;
  builds_.Add(program);
  return replies;
}

absl::Status Debugger::Load() {
  const Launch& launch = options_.launch;
  const Environment& login = board_.login_environment();
  std::vector<std::string> requests;
  if (!launch.program.empty()) {
    ASSIGN_OR_RETURN(
        requests, root_ ? RemoteCommands(launch, login, root_->folder(), ScratchPath(kSocketName),
                                         root_->At(launch.program))
                        : ProgramCommands(launch, login, session_->opened().terminal()));
  }
  for (std::string& request : requests) request = mi::ConsoleRequest(request);
  // A library may have a path from the program's folder.
  if (root_)
    requests.insert(requests.begin(), "-environment-cd " + mi::Quote(root_->At("").string()));

  const absl::StatusOr<std::vector<mi::Channel::Reply>> replies = Configure(std::move(requests));
  if (absl::IsFailedPrecondition(replies.status())) {
    // A server that did not start is the cause of what the debugger says.
    if (tunnel_ != nullptr && tunnel_->session().WaitFor(absl::Seconds(1))) {
      const std::lock_guard lock(mutex_);
      RETURN_IF_ERROR(server_failure_);
    }
    return WithNextStep(WithContext(replies.status(), "the debugger cannot load the program"),
                        "Check that it is there, and is a binary built for the board's CPU.");
  }
  RETURN_IF_ERROR(replies.status());
  if (absl::StrContains(absl::AsciiStrToLower(replies->back().printed), "no debugging symbols")) {
    breakpoints_.NoteProgramWithoutSymbols();
    Emit(DebuggerText{absl::StrCat(launch.program.filename().string(),
                                   " has no debug information. Build it with -g -G, as `jdbg "
                                   "deploy` does, and do not strip it.\n"),
                      /*is_warning=*/true});
  }
  return absl::OkStatus();
}

absl::Status Debugger::OpenDump(const Dump& dump) {
  RETURN_IF_ERROR(UseLoadedBuilds());
  const Path there = ScratchPath(kDumpName);
  if (MustSend(dump, board_))
    RETURN_IF_ERROR(board_.Upload(dump.path, there, options_.on_progress));
  const absl::Status opened =
      Execute({absl::StrCat("target ", dump.is_gpu ? "cudacore " : "core ", there.string())});
  return WithContext(opened, "cannot open the dump");
}

absl::Status Debugger::AwaitProcess() {
  const auto replies = Configure({"-thread-info"});
  std::string complaints;
  for (const Event& event : ReleaseEvents()) {
    const auto* text = std::get_if<DebuggerText>(&event);
    if (text != nullptr && text->is_warning) complaints += text->text;
  }
  RETURN_IF_ERROR(replies.status());
  // A debugger that could not attach goes on as if nothing had been asked of it.
  if (replies->back().results["threads"].items.empty()) {
    complaints += replies->front().logged;
    return absl::PermissionDeniedError(absl::StrCat(
        "the debugger could not attach: ",
        SplitLines(absl::StrCat("\n", absl::StripAsciiWhitespace(complaints))).back(),
        "\nSee `jdbg doctor`. A container must be started with --cap-add SYS_PTRACE."));
  }
  ASSIGN_OR_RETURN(const bool is_stopping, HasRunningThread());
  if (!is_stopping) SetRunning(false, std::nullopt);
  AwaitStop(absl::InfiniteDuration());
  builds_.Add(absl::StrCat("/proc/", pid_.load(), "/exe"));
  RETURN_IF_ERROR(UseLoadedBuilds());
  if (options_.process) return Execute({"frame"});
  is_at_start_ = true;
  // This undoes the SIGSTOP that kept it for the debugger.
  RETURN_IF_ERROR(Capture("handle SIGCONT nostop noprint").status());
  return Capture(absl::StrCat("shell kill -CONT ", pid_.load())).status();
}

absl::Status Debugger::TakeUp() {
  // If the earlier client had let the program run, the debugger reads this at the next stop.
  RETURN_IF_ERROR(channel_.Type({"echo"}));
  ASSIGN_OR_RETURN(const auto replies, Configure({"-break-list", "-list-thread-groups"}));
  for (const mi::Value& group : replies.back().results["groups"].items) {
    pid_ = group["pid"].AsInt().value_or(pid_);
  }
  ASSIGN_OR_RETURN(const bool runs, HasRunningThread());
  if (runs) return absl::OkStatus();
  std::unique_lock lock(mutex_);
  const bool has_shown_stop = !std::exchange(running_, false);
  lock.unlock();
  return has_shown_stop || pid_ == 0 ? absl::OkStatus() : Execute({"frame"});
}

// A run after a deploy is meant to have the new build, and gdb would keep the old symbols.
absl::Status Debugger::FollowRedeploy() {
  // The command itself then says that the session has ended.
  if (session().WaitFor(absl::ZeroDuration())) return absl::OkStatus();
  Launch& launch = options_.launch;
  ASSIGN_OR_RETURN(const Path pinned, board_.Repin(session().opened().id()));
  const bool has_moved = !pinned.empty() && pinned != launch.program;
  const Environment variables = launch.variables;
  if (has_moved) RETURN_IF_ERROR(MoveLaunch(pinned, root_.has_value(), launch));
  ASSIGN_OR_RETURN(const BoardFile file, IdentifyProgram(board_, launch.program));
  if (file.real_path().empty() || file.SerializeAsString() == loaded_program_.SerializeAsString())
    return absl::OkStatus();
  loaded_program_ = file;
  Emit(DebuggerText{launch.program.filename().string() + " was deployed again; loading that.\n"});
  if (is_running()) Capture("kill").IgnoreError();
  builds_.Clear();
  builds_.Add(file);
  if (launch.variables != variables) return Load();
  if (!root_) return Capture(LoadCommand(launch.program)).status();
  RETURN_IF_ERROR(root_->ProvideProgram(launch.program).status());
  ASSIGN_OR_RETURN(const std::string choose_program, RemoteProgramCommand(launch.program));
  RETURN_IF_ERROR(Capture(choose_program).status());
  return Capture(LoadCommand(root_->At(launch.program))).status();
}

absl::Status Debugger::UseLoadedBuilds() {
  ASSIGN_OR_RETURN(
      const std::vector<std::string> commands,
      options_.loaded.Provide(board_, session_->opened().scratch_folder(), options_.on_progress));
  for (const std::string& command : commands) RETURN_IF_ERROR(Capture(command).status());
  for (const std::string& library : options_.loaded.lost_libraries) {
    Emit(DebuggerText{
        library + " has been replaced since it was loaded, so it has no symbols here.\n",
        /*is_warning=*/true});
  }
  return absl::OkStatus();
}

bool Debugger::IsInsideCall() {
  return absl::StrContains(Capture("maintenance print dummy-frames").value_or(""), "id={");
}

bool Debugger::is_attached() const {
  return options_.process || (options_.kept && options_.kept->note().is_attached());
}

void Debugger::End() {
  const std::lock_guard ending(end_mutex_);
  // It returns at the latest when the debugger is gone.
  std::future<void> leave;
  if (!end_requested_.exchange(true) && is_ready_) {
    board_.LimitPatience(kTimeToQuit);
    leave = std::async(std::launch::async, &Debugger::TakeLeave, this);
    leave.wait_for(absl::ToChronoSeconds(kTimeToTakeLeave));
  }
  session_->End();
  session_->Wait().IgnoreError();
  if (tunnel_ == nullptr) return;
  // Without its debugger, the server quits by itself.
  tunnel_->session().WaitFor(absl::Seconds(1));
  tunnel_->session().End();
  tunnel_->session().Wait().IgnoreError();
}

bool Debugger::CatchesTermination() {
  v1::ListProcessesRequest request;
  request.set_pid(pid_);
  const absl::StatusOr<v1::ListProcessesResponse> found = board_.ListProcesses(request);
  return found.ok() && !found->processes().empty() &&
         found->processes(0).access().catches_termination();
}

void Debugger::TakeLeave() {
  const bool is_live = pid_ != 0 && !options_.dump && !session_->WaitFor(absl::ZeroDuration());
  if (is_live && is_attached()) {
    // The agent knows whether it can safely be paused, and lets a call of the debugger's finish.
    if (is_running() || channel_.is_typing() || IsInsideCall()) return;
    Capture("detach").IgnoreError();
  } else if (is_live && CatchesTermination()) {
    // gdb would use SIGKILL, and a camera that is not closed does not open again.
    if (is_running()) Interrupt();
    if (!AwaitStop(kTimeToQuit)) return;
    channel_.CallAll({"-break-delete", mi::ConsoleRequest("handle SIGTERM nostop noprint pass"),
                      mi::ConsoleRequest("signal SIGTERM &")});
    AwaitStop(kTimeToQuit);
  }
  // Through a server, gdb takes no command while the program runs.
  if (is_live && tunnel_ != nullptr && is_running()) {
    HoldEvents();
    Interrupt();
    AwaitStop(kTimeToQuit);
    ReleaseEvents();
  }
  // gdb would detach from a launcher's child, and let it run on.
  if (pid_ != 0 && !options_.child.empty() && !is_running()) Capture("kill").IgnoreError();
  // Left to quit by itself, cuda-gdb releases the GPU and removes its files.
  if (channel_.is_typing()) return;
  channel_.Post("-gdb-exit");
  session_->WaitFor(kTimeToQuit);
}

}  // namespace jdbg::debug
