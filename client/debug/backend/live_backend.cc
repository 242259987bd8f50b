#include "client/debug/backend/live_backend.h"

#include <algorithm>
#include <csignal>
#include <future>

#include <fcntl.h>
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unnamed_file.h"
#include "client/debug/backend/remote_server.h"
#include "client/debug/backend/setup.h"
#include "client/lib/faults/check_finding.h"
#include "client/lib/faults/launch_finder.h"
#include "client/lib/mi/record.h"
#include "client/lib/target/board_tool.h"
#include "recorder/variant_format.h"

namespace jdbg::debug {
namespace {

constexpr size_t kErrorsKept = 1000;

void KeepEnd(absl::string_view more, std::string& kept) {
  absl::StrAppend(&kept, more);
  kept.erase(0, kept.size() - std::min(kept.size(), kErrorsKept));
}

std::vector<std::string> AsRequests(std::vector<std::string> commands) {
  for (std::string& command : commands) command = mi::ConsoleRequest(command);
  return commands;
}

Subject::Kind KindOfPlan(const SessionPlan& plan) {
  if (plan.dump) return plan.dump->is_gpu ? Subject::Kind::kGpuDump : Subject::Kind::kCpuDump;
  if (plan.kept) return Subject::Kind::kResume;
  if (plan.process) return Subject::Kind::kAttach;
  return plan.child.empty() ? Subject::Kind::kLaunch : Subject::Kind::kChild;
}

absl::StatusOr<recorder::Reader> FetchRecording(AgentClient& board, const Path& folder, int pid) {
  std::string latest;
  // Each exec begins a new one.
  for (int count = 0; !folder.empty(); ++count) {
    std::string bytes;
    const auto append = [&](const v1::ReadResponse& part) {
      bytes += part.content();
      return absl::OkStatus();
    };
    if (!board.Download(folder / absl::StrCat(recorder::kRecordingPrefix, pid, ".", count), append)
             .ok())
      break;
    latest = std::move(bytes);
  }
  return recorder::Reader::Parse(latest);
}

class LiveBackend final : public Backend {
 public:
  LiveBackend(const SessionPlan& plan, Listener listener)
      : Backend(std::move(listener)), plan_(plan), board_(*plan.agent), launch_(plan.launch) {
    subject_ = {.kind = KindOfPlan(plan),
                .is_attached = plan.process || (plan.kept && plan.kept->note().is_attached()),
                .can_restart = launch_.program.empty() ? plan.dump.has_value() : plan.child.empty(),
                .is_cuda = plan.choice.debugger.cuda(),
                .can_stop_in_kernels = plan.choice.can_stop_in_kernels};
  }

  absl::Status Open() {
    if (subject_.kind == Subject::Kind::kGpuDump && !subject_.is_cuda) {
      return absl::FailedPreconditionError(absl::StrCat("only cuda-gdb opens a GPU dump, and '",
                                                        board_.target().name(), "' has plain gdb\n",
                                                        kGetCudaGdb));
    }
    if (!plan_.dump) RETURN_IF_ERROR(plan_.choice.obstacle);
    AddToLibraryPath(plan_.choice.back_end_folder, board_.login_environment(), launch_);
    RETURN_IF_ERROR(StartDebugger());
    subject_.scratch_folder = debugger_->opened().scratch_folder();
    if (plan_.choice.host != nullptr) RETURN_IF_ERROR(StartServer());
    if (launch_.pin) {
      // The tree may have had another build while the session waited for the board.
      const Path pinned = Path(program()->opened().build_folder()) / launch_.pin->program();
      RETURN_IF_ERROR(MoveLaunch(pinned, server_ != nullptr, launch_));
      if (server_) RETURN_IF_ERROR(server_->root().ProvideProgram(launch_.program).status());
    }
    // Beside the debugger's start, to save a round trip.
    first_build_ = std::async(std::launch::async, &LiveBackend::IdentifyOne, this, launch_.program);
    return absl::OkStatus();
  }

  std::string DescribePlacement() const override {
    const DebuggerChoice& choice = plan_.choice;
    std::string text =
        absl::StrCat(choice.debugger.path(), " ", choice.debugger.version(), " runs on ",
                     server_ ? "this machine" : "the board", ": ", choice.reason, "\n");
    if (!server_) return text;
    return absl::StrCat(text, "It has made ", Count(server_->tunnel().requests_made(), "request"),
                        " of ", choice.server.path(), ", and ", server_->tunnel().requests_sent(),
                        " crossed the link.\n");
  }

  void Write(absl::string_view lines) override {
    debugger_->Send(v1::STREAM_DEBUGGER_INPUT, lines);
  }

  void Interrupt() override { debugger_->Signal(SIGINT); }

  RemoteSession* program() override { return server_ ? &server_->session() : debugger_.get(); }
  Path program_path() const override { return launch_.program; }
  Path program_folder() const override {
    return plan_.process ? WorkingFolderOf(*plan_.process) : launch_.folder;
  }
  std::string root_folder() const override {
    return server_ ? server_->root().folder().string() : "";
  }

  absl::Status ReadFile(const std::string& path,
                        const std::function<absl::Status(absl::string_view)>& consume) override {
    return machine().Download(
        path, [&](const v1::ReadResponse& part) { return consume(part.content()); });
  }

  absl::StatusOr<std::string> Disassemble(absl::string_view code, const std::string& gpu) override {
    return DisassembleOnBoard(board_, code, gpu);
  }

  absl::Status Download(const std::string& path, const Path& host_path, int open_flag) override {
    return machine().DownloadTo(path, host_path, open_flag);
  }

  absl::Status Upload(const Path& host_path, const std::string& path) override {
    return machine().Upload(host_path, path);
  }

  absl::StatusOr<std::vector<BoardFile>> Identify(const std::vector<std::string>& paths) override {
    return board_.Identify(paths);
  }

  absl::StatusOr<BoardFile> IdentifyProgram() override {
    ASSIGN_OR_RETURN(loaded_build_, first_build_.get());
    return loaded_build_;
  }

  absl::StatusOr<std::vector<std::string>> PrepareProgram() override {
    if (launch_.program.empty()) return std::vector<std::string>();
    const Environment& login = board_.login_environment();
    if (!server_) {
      ASSIGN_OR_RETURN(std::vector<std::string> commands,
                       ProgramCommands(launch_, login, debugger_->opened().terminal()));
      return AsRequests(std::move(commands));
    }
    remote::BoardRoot& root = server_->root();
    ASSIGN_OR_RETURN(
        std::vector<std::string> requests,
        RemoteCommands(launch_, login, root.folder(), server_->socket(), root.At(launch_.program)));
    requests = AsRequests(std::move(requests));
    // A library may have a path from the program's folder.
    requests.insert(requests.begin(), "-environment-cd " + mi::Quote(root.At("").string()));
    return requests;
  }

  absl::StatusOr<std::vector<std::string>> PrepareLoadedBuilds() override {
    for (const std::string& library : plan_.loaded.lost_libraries) {
      listener_.on_warning(library +
                           " has been replaced since it was loaded, so it has no symbols here.");
    }
    ASSIGN_OR_RETURN(std::vector<std::string> commands,
                     plan_.loaded.Provide(board_, subject_.scratch_folder,
                                          plan_.dump ? debugger_->opened().recorder_folder() : "",
                                          board_.job().progress()));
    return AsRequests(std::move(commands));
  }

  absl::Status PrepareDump() override {
    if (!MustSendDump()) return absl::OkStatus();
    return board_.Upload(plan_.dump->path, dump_path(), board_.job().progress());
  }

  absl::StatusOr<std::optional<NewBuild>> FindNewBuild() override {
    // The command itself then says that the session has ended.
    if (program()->WaitFor(absl::ZeroDuration())) return std::nullopt;
    const Environment variables = launch_.variables;
    if (launch_.pin || plan_.kept) {
      ASSIGN_OR_RETURN(const Path pinned, board_.Repin(program()->opened().id()));
      if (!pinned.empty() && pinned != launch_.program)
        RETURN_IF_ERROR(MoveLaunch(pinned, server_ != nullptr, launch_));
    }
    ASSIGN_OR_RETURN(const BoardFile file, IdentifyOne(launch_.program));
    if (file.real_path().empty() || file.SerializeAsString() == loaded_build_.SerializeAsString())
      return std::nullopt;
    loaded_build_ = file;
    if (launch_.variables != variables || runs_script()) {
      ASSIGN_OR_RETURN(std::vector<std::string> requests, PrepareProgram());
      return NewBuild{file, std::move(requests)};
    }
    if (!server_) return NewBuild{file, AsRequests({LoadCommand(launch_.program)})};
    RETURN_IF_ERROR(server_->root().ProvideProgram(launch_.program).status());
    ASSIGN_OR_RETURN(const std::string choose_program, RemoteProgramCommand(launch_.program));
    return NewBuild{file,
                    AsRequests({choose_program, LoadCommand(server_->root().At(launch_.program))})};
  }

  bool AddLaunch(int pid, const faults::SourceFinder& sources,
                 v1::Explanation& explanation) override {
    const absl::StatusOr<recorder::Reader> recording =
        FetchRecording(board_, program()->opened().recorder_folder(), pid);
    if (!recording.ok()) return false;
    const SymbolStore symbols(plan_.jdbg_home);
    faults::HostFrames frames(sources, symbols);
    faults::LaunchFinder(*recording, {}, frames).AddLaunches({}, explanation);
    faults::AdviseOnLines(recording->file().header.lacks_stacks != 0, explanation);
    return true;
  }

  bool can_build_variant() const override {
    return launch_.build && launch_.build->has_gpu_lines && launch_.loads_recorder;
  }

  absl::StatusOr<probes::Variant> BuildVariant(const Job& job,
                                               const std::vector<probes::Probe>& probes) override {
    if (!launch_.build || recorder_folder().empty())
      return absl::FailedPreconditionError("the recorder cannot be loaded");
    return probes::BuildVariant(board_, job, *launch_.build, probes,
                                Path(program()->opened().scratch_folder()) /
                                    absl::StrCat(recorder::kVariantPrefix, ++variants_, "."));
  }

  Path recorder_folder() override { return program()->opened().recorder_folder(); }

  absl::StatusOr<std::string> ReadOnBoard(const Path& file, uint64_t offset) override {
    std::string bytes;
    const auto append = [&](const v1::ReadResponse& part) {
      bytes += part.content();
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(board_.Download(file, append, 0, offset));
    return bytes;
  }

  absl::Status WriteOnBoard(const Path& file, const std::string& text) override {
    ASSIGN_OR_RETURN(const UnnamedFile copy, UnnamedFile::Create());
    ASSIGN_OR_RETURN(const Fd writer, OpenFile(copy.path(), O_WRONLY));
    if (!WriteAll(writer.get(), text)) return ErrnoError("write to the temporary folder");
    return board_.Upload(copy.path(), file);
  }

  bool runs_script() const override { return !launch_.interpreter.empty(); }

  bool CatchesTermination(int pid) override {
    v1::ListProcessesRequest request;
    request.set_pid(pid);
    const absl::StatusOr<v1::ListProcessesResponse> found = board_.ListProcesses(request);
    return found.ok() && !found->processes().empty() &&
           found->processes(0).access().catches_termination();
  }

  void ExpectEnd() override {
    is_ending_ = true;
    program()->LimitReconnectTimeout(kReconnectTimeToQuit);
  }

  void End() override {
    debugger_->End();
    debugger_->Wait().IgnoreError();
    if (server_) {
      // Without its debugger, the server quits by itself.
      server_->session().WaitFor(absl::Seconds(1));
      server_->session().End();
      server_->session().Wait().IgnoreError();
    }
    for (const std::string& note : faults::DescribeLimits(program()->exit().check_limits()))
      board_.job().Warn(note);
  }

 private:
  // Where the debugger runs.
  AgentClient& machine() const { return plan_.choice.host ? *plan_.choice.host : board_; }

  bool MustSendDump() const { return !plan_.dump->is_on_board && !board_.target().has_local(); }

  absl::StatusOr<BoardFile> IdentifyOne(const Path& path) const {
    if (path.empty()) return BoardFile();
    ASSIGN_OR_RETURN(const std::vector<BoardFile> files, board_.Identify({path}));
    return files.front();
  }

  v1::SessionNote MakeNote() const {
    v1::SessionNote note;
    *note.mutable_debugger() = plan_.choice.debugger;
    note.set_can_stop_in_kernels(subject_.can_stop_in_kernels);
    note.set_is_attached(subject_.is_attached);
    if (plan_.child.empty() && !runs_script()) note.set_program(launch_.program);
    return note;
  }

  v1::StartSession MakeBoardSession() const {
    const Environment& login = board_.login_environment();
    v1::StartSession start = launch_.SessionSettings();
    *start.mutable_note() = MakeNote();
    v1::Process& debugger = *start.mutable_debugger();
    debugger = DebuggerProcess(plan_.choice.debugger.path(), login, launch_);
    if (plan_.process || !plan_.child.empty()) PrepareToAttach(debugger);
    if (plan_.process) AddAttachment(*plan_.process, debugger);
    if (!plan_.child.empty()) {
      *start.mutable_follow()->mutable_launcher() = launch_.Process(login);
      start.mutable_follow()->set_child(plan_.child);
    }
    for (const auto& [name, path] : plan_.loaded.library_links)
      (*start.mutable_scratch_links())[name] = path;
    if (plan_.dump && !MustSendDump())
      (*start.mutable_scratch_links())[kDumpName] = plan_.dump->path;
    return start;
  }

  // They pass everything to the session's thread.
  RemoteSession::Handlers MakeHandlers(void (LiveBackend::*on_output)(v1::Stream,
                                                                      const std::string&),
                                       void (LiveBackend::*on_end)(const RemoteSession::Outcome&)) {
    return {.on_output =
                [this, on_output](v1::Stream stream, absl::string_view data) {
                  listener_.post(std::bind_front(on_output, this, stream, std::string(data)));
                },
            .on_end =
                [this, on_end](const RemoteSession::Outcome& outcome) {
                  listener_.post(std::bind_front(on_end, this, outcome));
                },
            .acknowledged_later = {v1::STREAM_PROGRAM_OUTPUT, v1::STREAM_PROGRAM_ERRORS}};
  }

  absl::Status StartDebugger() {
    RemoteSession::Handlers handlers =
        MakeHandlers(&LiveBackend::OnDebuggerOutput, &LiveBackend::OnDebuggerEnd);
    handlers.acknowledged_later.insert({v1::STREAM_DEBUGGER_OUTPUT, v1::STREAM_DEBUGGER_ERRORS});
    if (plan_.choice.host != nullptr) {
      // It has no grace time: with this client goes the way to its server.
      v1::StartSession start;
      *start.mutable_debugger() = DebuggerProcess(plan_.choice.debugger.path(),
                                                  machine().login_environment(), {.folder = "/"});
      ASSIGN_OR_RETURN(debugger_, RemoteSession::Start(machine(), start, std::move(handlers)));
      return absl::OkStatus();
    }
    handlers.on_lease = launch_.on_lease;
    ASSIGN_OR_RETURN(debugger_,
                     plan_.kept
                         ? RemoteSession::Resume(board_, *plan_.kept, std::move(handlers))
                         : RemoteSession::Start(board_, MakeBoardSession(), std::move(handlers)));
    return absl::OkStatus();
  }

  absl::Status StartServer() {
    RemoteServer::Options options{
        .folder = subject_.scratch_folder,
        .jdbg_home = plan_.jdbg_home,
        .note = MakeNote(),
        .handlers = MakeHandlers(&LiveBackend::OnServerOutput, &LiveBackend::OnServerEnd),
        .on_warning = [this](const std::string& text) {
          listener_.post(std::bind_front(listener_.on_warning, text));
        }};
    ASSIGN_OR_RETURN(server_, RemoteServer::Start(board_, plan_.choice, launch_, options));
    return absl::OkStatus();
  }

  void PassOn(RemoteSession& session, v1::Stream stream, const std::string& data) const {
    listener_.on_output(
        stream, data, std::bind_front(&RemoteSession::Acknowledge, &session, stream, data.size()));
  }

  void OnDebuggerOutput(v1::Stream stream, const std::string& data) {
    NoteKnownFailure(data);
    if (stream == v1::STREAM_DEBUGGER_ERRORS) {
      Log(kLogSession, "the debugger's errors: " + data);
      KeepEnd(data, debugger_errors_);
      // A debugger that is being ended may complain of it.
      if (is_ending_) return debugger_->Acknowledge(stream, data.size());
    }
    PassOn(*debugger_, stream, data);
  }

  // The server tells of its own doings in its errors, and even of failures that it gets over.
  void OnServerOutput(v1::Stream stream, const std::string& data) {
    NoteKnownFailure(data);
    if (stream != v1::STREAM_DEBUGGER_ERRORS) return PassOn(server_->session(), stream, data);
    Log(kLogSession, "the server's errors: " + data);
    KeepEnd(data, server_errors_);
  }

  void OnServerEnd(const RemoteSession::Outcome& outcome) {
    if (is_ending_) return;
    server_failure_ = outcome.status();
    if (outcome.ok()) {
      const std::string last_line =
          SplitLines(absl::StrCat("\n", absl::StripAsciiWhitespace(server_errors_))).back();
      server_failure_ = absl::AbortedError(absl::StrCat(
          "cuda-gdbserver ", outcome->Describe(), ", and the program was ended with it: ",
          Printable(last_line), "\nStart again; if that repeats, try --debugger-on board."));
    }
    debugger_->End();
  }

  void OnDebuggerEnd(const RemoteSession::Outcome& outcome) {
    absl::Status status = server_failure_;
    status.Update(outcome.status());
    if (status.ok() && !outcome->ok() && !is_ending_) {
      absl::string_view refusal = absl::StripAsciiWhitespace(debugger_errors_);
      status = absl::AbortedError(
          absl::ConsumePrefix(&refusal, "jdbg-agent: ")
              ? Printable(refusal)
              : absl::StrCat(Path(plan_.choice.debugger.path()).filename().string(), " ",
                             outcome->Describe(),
                             subject_.is_attached ? "" : ", and the program was ended with it",
                             "\nStart again; if that repeats, try another debugger with "
                             "--debugger PATH."));
    }
    listener_.on_end(status);
  }

  const SessionPlan& plan_;
  AgentClient& board_;
  Launch launch_;
  BoardFile loaded_build_;
  int variants_ = 0;
  bool is_ending_ = false;
  // The end of what each has written to its errors.
  std::string debugger_errors_;
  std::string server_errors_;
  absl::Status server_failure_;

  // Last, so that their threads end before the rest is destroyed.
  std::unique_ptr<RemoteSession> debugger_;
  std::unique_ptr<RemoteServer> server_;
  std::future<absl::StatusOr<BoardFile>> first_build_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> StartLiveBackend(const SessionPlan& plan,
                                                          Backend::Listener listener) {
  auto backend = std::make_unique<LiveBackend>(plan, std::move(listener));
  RETURN_IF_ERROR(backend->Open());
  return backend;
}

}  // namespace jdbg::debug
