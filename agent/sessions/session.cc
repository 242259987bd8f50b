#include "agent/sessions/session.h"

#include <algorithm>
#include <climits>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "agent/probe/describe.h"
#include "agent/sessions/safe_detach.h"
#include "base/log.h"
#include "proto/fields.h"

namespace jdbg::agent {
namespace {

// The part that never changes.
v1::SessionSummary Summarize(const v1::StartSession& request) {
  using Summary = v1::SessionSummary;
  Summary summary;
  *summary.mutable_arguments() = Subject(request).arguments();
  summary.set_kind(request.has_program() ? Summary::KIND_PROGRAM : Summary::KIND_HOLD);
  if (request.has_debugger()) {
    summary.set_kind(request.is_debug_server() ? Summary::KIND_DEBUG_SERVER
                                               : Summary::KIND_DEBUGGER);
  }
  summary.set_holder(request.lease().holder());
  summary.set_purpose(request.lease().purpose());
  summary.set_grace_seconds(request.grace_seconds());
  summary.set_has_terminal(request.has_terminal());
  *summary.mutable_note() = request.note();
  return summary;
}

absl::Status TakenOver() {
  return absl::AbortedError(
      "another jdbg has taken the session over, or ended it\nSee `jdbg session list`.");
}

v1::StreamPosition Position(v1::Stream stream, uint64_t offset) {
  v1::StreamPosition position;
  position.set_stream(stream);
  position.set_offset(offset);
  return position;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Start(const SessionHome& home, std::string id,
                                                        v1::StartSession request,
                                                        SessionClaims claims) {
  Deploy::Location location;
  if (claims.build != nullptr) {
    ASSIGN_OR_RETURN(location, claims.build->Start(request));
  }
  const Lease* const lease = claims.lease.get();
  ASSIGN_OR_RETURN(SessionIo io, SessionIo::Create(request));
  const std::vector<Fd> ends = io.TakeProcessEnds();
  std::vector<int> fds(ends.size());
  std::transform(ends.begin(), ends.end(), fds.begin(), [](const Fd& fd) { return fd.get(); });
  SessionFolders folders;
  const auto prepare = [&] { return PrepareStart(home, id, request, lease, folders); };
  ASSIGN_OR_RETURN(
      KeptProcess process,
      KeptProcess::Start(prepare, fds, lease != nullptr ? lease->lifeline() : kNullFd));
  return std::unique_ptr<Session>(new Session(home.system, std::move(id), request,
                                              std::move(folders), std::move(io), std::move(process),
                                              std::move(claims), std::move(location)));
}

Session::Session(const System& system, std::string id, const v1::StartSession& request,
                 SessionFolders folders, SessionIo io, KeptProcess process, SessionClaims claims,
                 Deploy::Location location)
    : system_(system),
      id_(std::move(id)),
      subject_(Subject(request)),
      summary_(Summarize(request)),
      // At least long enough for the first client to attach.
      grace_(std::max<uint32_t>(request.grace_seconds(), 1)),
      is_detached_(request.is_detached()),
      folders_(std::move(folders)),
      build_(std::move(claims.build)),
      location_(std::move(location)),
      process_(std::move(process)),
      io_(std::move(io)),
      timer_(request.timeout()),
      must_finish_calls_(request.has_debugger() && !request.is_debug_server() &&
                         request.note().is_attached()),
      lease_(std::move(claims.lease)) {
  // Not its arguments, which may hold secrets that the agent cannot recognise.
  Log(kLogSession,
      absl::StrCat(id_, " starts ", subject_.arguments().empty() ? "" : subject_.arguments(0),
                   " as process ", process_.pid(), ", for ", summary_.holder()));
  if (is_detached_) {
    v1::Chunk end;
    end.set_last(true);
    io_.inputs().at(v1::STREAM_PROGRAM_INPUT).Add(end).IgnoreError();
  }
  if (build_ != nullptr) build_->SetProcess(process_.pid());
  if (lease_ == nullptr) return;
  lease_->Watch(
      [this](const std::string& reason) { Abort(reason + ", so the session was ended"); });
}

// The board is put back only when every process is gone.
void Session::Finish(v1::Exit& exit) {
  // A keeper that was killed has left them, and `serve` may be killed before the session is over.
  folders_.Remove();
  if (exit.has_evidence()) {
    v1::DescribeRequest request;
    *request.mutable_environment() = subject_.environment();
    request.set_identity(true);
    request.set_telemetry(true);
    *exit.mutable_evidence()->mutable_board() = DescribeBoard(system_, request);
  }
  // Before the lease, so that the next in the queue finds the tree free.
  if (build_ != nullptr) build_->Release();
  if (lease_ != nullptr) *exit.mutable_restored() = lease_->End();
}

void Session::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (GraceLeft() == std::chrono::milliseconds(0)) {
      abort_reason_ = "the session's client did not reconnect in time";
      EndProcesses();
    }
    if (exit_ && ending_ && alone_since_) return;
    if (ending_ && must_finish_calls_) DetachAndEnd(lock);
    MoveBytes();
    if (is_detached_ && alone_since_) output_.DropOldest();
    timer_.SetWaitingForReader(!output_.HasRoom());
    if (timer_.Left() == std::chrono::milliseconds(0)) {
      process_.Snapshot(timer_.seconds());
      timer_.Stop();
    }
    std::vector<pollfd> watched = WatchList();
    const int timeout = PollTimeout();
    lock.unlock();
    poll(watched.data(), watched.size(), timeout);
    wakeup_.Clear();
    internal::KeeperReport report;
    if (watched.front().revents != 0) report = process_.NextReport();
    if (report.has_exit()) Finish(*report.mutable_exit());
    lock.lock();
    if (report.has_progress() && !alone_since_)
      replies_.emplace_back().set_progress(report.progress());
    if (report.has_exit()) KeepExit(report.exit());
  }
}

void Session::KeepExit(const v1::Exit& exit) {
  exit_ = exit;
  if (!abort_reason_.empty()) exit_->set_failure(abort_reason_);
  if (is_detached_ && alone_since_) alone_since_ = Clock::now();
  Log(kLogSession, absl::StrCat(id_, " ", ExitStatus{exit.code(), exit.signal()}.Describe(),
                                exit_->has_failure() ? ": " : "", exit_->failure()));
}

// After the exit, what is left in the pipes is read at once, so that the exit need not wait for a
// slow reader. The bound is for a process that could not be killed, and writes on.
bool Session::CanReadOutput() const {
  constexpr uint64_t kMostWindows = 4;
  return output_.HasRoomFor(v1::STREAM_PROGRAM_OUTPUT, kMostWindows) &&
         output_.HasRoomFor(v1::STREAM_PROGRAM_ERRORS, kMostWindows);
}

int Session::PollTimeout() const {
  if (exit_ && !all_output_read_ && CanReadOutput()) return 0;
  constexpr std::chrono::milliseconds kLongest(INT_MAX);
  return static_cast<int>(
      std::min({GraceLeft().value_or(kLongest), timer_.Left().value_or(kLongest), kLongest})
          .count());
}

// Unset when no grace time is running.
std::optional<std::chrono::milliseconds> Session::GraceLeft() const {
  if (!alone_since_ || ending_ || (is_detached_ && !exit_)) return std::nullopt;
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(*alone_since_ + grace_ - Clock::now());
  return std::max(left, std::chrono::milliseconds(0));
}

// The first entry is for the end of the processes.
std::vector<pollfd> Session::WatchList() {
  std::vector<pollfd> watched = {{.fd = exit_ ? -1 : process_.report_fd(), .events = POLLIN},
                                 {.fd = wakeup_.fd(), .events = POLLIN}};
  if (exit_) return watched;
  if (output_.HasRoom()) {
    for (int fd : io_.OpenOutputs()) watched.push_back({.fd = fd, .events = POLLIN});
  } else if (output_.HasRoomFor(v1::STREAM_DEBUGGER_OUTPUT)) {
    watched.push_back({.fd = io_.OutputFd(v1::STREAM_DEBUGGER_OUTPUT), .events = POLLIN});
  }
  for (const auto& [stream, input] : io_.inputs()) {
    if (input.has_pending()) watched.push_back({.fd = input.fd(), .events = POLLOUT});
  }
  return watched;
}

void Session::MoveBytes() {
  for (auto& [stream, input] : io_.inputs()) {
    input.Flush();
    if (const std::optional<uint64_t> offset = input.TakeAcknowledgement()) {
      *replies_.emplace_back().mutable_acknowledge() = Position(stream, *offset);
    }
  }
  if (!all_output_read_ && CanReadOutput()) {
    all_output_read_ = !io_.ReadOutput(output_, timer_, exit_.has_value()) && exit_.has_value();
  }
  has_event_.notify_all();
}

void Session::EndProcesses() {
  ending_ = true;
  if (!must_finish_calls_) process_.End();
}

void Session::DetachAndEnd(std::unique_lock<std::mutex>& lock) {
  const int commands = io_.inputs().at(v1::STREAM_DEBUGGER_INPUT).fd();
  const int replies = io_.OutputFd(v1::STREAM_DEBUGGER_OUTPUT);
  lock.unlock();
  if (replies >= 0) FinishDebuggerCalls(process_.pid(), commands, replies);
  lock.lock();
  must_finish_calls_ = false;
  process_.End();
}

void Session::Notify() {
  wakeup_.Raise();
  has_event_.notify_all();
}

absl::StatusOr<Session::Attachment> Session::Attach(const v1::ResumeSession& resume) {
  const std::lock_guard lock(mutex_);
  if (resume.epoch() != 0 && resume.epoch() != epoch_) return TakenOver();
  for (const v1::StreamPosition& position : resume.received()) {
    RETURN_IF_ERROR(output_.Acknowledge(position));
  }
  output_.Rewind();
  v1::SessionEvent::Opened& opened = *replies_.emplace_front().mutable_opened();
  opened.set_id(id_);
  opened.set_epoch(resume.epoch() != 0 ? epoch_ : ++epoch_);
  opened.set_build_folder(location_.folder);
  for (const std::string& warning : location_.warnings) opened.add_warnings(warning);
  opened.mutable_warnings()->MergeFrom(process_.warnings());
  opened.set_terminal(io_.terminal_path());
  if (folders_.scratch != nullptr) opened.set_scratch_folder(folders_.scratch->path());
  if (folders_.recorder != nullptr) opened.set_recorder_folder(folders_.recorder->path());
  for (const auto& [stream, input] : io_.inputs()) {
    *opened.add_received() = Position(stream, input.received());
    *opened.add_taken() = Position(stream, input.taken());
  }
  Log(kLogSession, absl::StrCat(id_, resume.id().empty() ? " has its client" : " is resumed"));
  alone_since_.reset();
  exit_sent_ = false;
  Notify();
  return ++attachment_;
}

void Session::Detach(Attachment attachment) {
  const std::lock_guard lock(mutex_);
  if (attachment != attachment_) return;
  ++attachment_;
  alone_since_ = Clock::now();
  Notify();
}

absl::Status Session::Apply(Attachment attachment, const v1::SessionRequest& request) {
  const std::lock_guard lock(mutex_);
  if (attachment != attachment_) return TakenOver();
  Notify();
  switch (request.request_case()) {
    case v1::SessionRequest::kInput: {
      const auto input = io_.inputs().find(request.input().stream());
      if (input == io_.inputs().end()) {
        return absl::InvalidArgumentError("the session has no such input");
      }
      return input->second.Add(request.input());
    }
    case v1::SessionRequest::kAcknowledge:
      return output_.Acknowledge(request.acknowledge());
    case v1::SessionRequest::kSignal:
      if (request.signal() < 1 || request.signal() >= NSIG) {
        return absl::InvalidArgumentError("there is no such signal");
      }
      process_.Signal(request.signal());
      return absl::OkStatus();
    case v1::SessionRequest::kResize:
      io_.Resize(request.resize());
      return absl::OkStatus();
    case v1::SessionRequest::kReclaimInput:
      replies_.emplace_back().set_reclaimed(io_.ReclaimInput());
      return absl::OkStatus();
    case v1::SessionRequest::kSnapshot:
      process_.Snapshot();
      return absl::OkStatus();
    case v1::SessionRequest::kEnd:
      EndProcesses();
      return absl::OkStatus();
    default:
      return absl::InvalidArgumentError("an open session does not take this request");
  }
}

std::optional<v1::SessionEvent> Session::NextEvent(Attachment attachment) {
  std::unique_lock lock(mutex_);
  v1::SessionEvent event;
  for (; attachment == attachment_; has_event_.wait(lock)) {
    if (exit_sent_) continue;
    if (!replies_.empty()) {
      event = std::move(replies_.front());
      replies_.pop_front();
      return event;
    }
    if (std::optional<v1::Chunk> chunk = output_.TakeUnsent()) {
      *event.mutable_output() = *std::move(chunk);
      return event;
    }
    if (all_output_read_) {
      exit_sent_ = true;
      *event.mutable_exited() = *exit_;
      return event;
    }
  }
  return std::nullopt;
}

void Session::Abort(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  abort_reason_ = reason;
  EndProcesses();
  Notify();
}

v1::SessionSummary Session::Summary() const {
  const std::lock_guard lock(mutex_);
  v1::SessionSummary summary = summary_;
  summary.set_id(id_);
  summary.set_age_seconds((Clock::now() - started_) / std::chrono::seconds(1));
  summary.set_seconds_left(GraceLeft().value_or(std::chrono::milliseconds(0)) /
                           std::chrono::seconds(1));
  summary.set_pid(process_.pid());
  summary.set_has_client(!alone_since_);
  if (exit_) *summary.mutable_exit() = *exit_;
  return summary;
}

}  // namespace jdbg::agent
