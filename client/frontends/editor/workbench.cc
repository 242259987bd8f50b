#include "client/frontends/editor/workbench.h"

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"

namespace jdbg::editor {

absl::StatusOr<std::unique_ptr<Workbench>> Workbench::Create(Host& host, EventSink sink) {
  std::unique_ptr<Workbench> workbench(new Workbench(host, sink));
  ASSIGN_OR_RETURN(workbench->capture_, OutputCapture::Start(std::move(sink)));
  return workbench;
}

ProgressCallback Workbench::ReportProgress() const {
  return [sink = sink_, last = absl::InfinitePast()](uint64_t done, uint64_t total) mutable {
    if (total == 0 || (done < total && absl::Now() - last < absl::Milliseconds(100))) return;
    last = absl::Now();
    v1::DebugEvent event;
    event.mutable_progress()->set_done_bytes(done);
    event.mutable_progress()->set_total_bytes(total);
    sink(std::move(event));
  };
}

absl::StatusOr<v1::BuildReport> Workbench::Build(const v1::ProjectRequest& request) {
  const std::lock_guard building(build_mutex_);
  const absl::Cleanup drain = [this] { capture_->Drain(); };
  return host_.Build(request);
}

absl::StatusOr<v1::DeployReport> Workbench::Deploy(const v1::ProjectRequest& request) {
  const std::lock_guard building(build_mutex_);
  const absl::Cleanup drain = [this] { capture_->Drain(); };
  return host_.Deploy(request, ReportProgress());
}

absl::StatusOr<v1::StartResponse> Workbench::Start(const v1::StartRequest& request) {
  std::unique_lock lock(mutex_);
  if (is_starting_ || (session_ != nullptr && !session_->is_over())) {
    return absl::FailedPreconditionError("there is a session already\nEnd that one first.");
  }
  is_starting_ = true;
  is_called_off_ = false;
  std::shared_ptr<Session> earlier = std::exchange(session_, nullptr);
  lock.unlock();
  earlier.reset();

  absl::StatusOr<v1::StartResponse> response = OpenSession(request);
  if (!response.ok()) End();
  capture_->Drain();
  lock.lock();
  is_starting_ = false;
  return response;
}

absl::StatusOr<v1::StartResponse> Workbench::OpenSession(const v1::StartRequest& request) {
  const absl::Status called_off = absl::CancelledError("the session was ended as it started");
  std::unique_lock building(build_mutex_);
  ASSIGN_OR_RETURN(debug::SessionPlan plan, host_.Plan(request, ReportProgress()));
  building.unlock();
  std::unique_lock lock(mutex_);
  if (is_called_off_) return called_off;
  lock.unlock();
  ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, Session::Open(std::move(plan), sink_));
  lock.lock();
  session_ = session;
  if (is_called_off_) return called_off;
  lock.unlock();
  return session->Prepare(request);
}

absl::StatusOr<std::shared_ptr<Session>> Workbench::session() {
  const std::lock_guard lock(mutex_);
  if (is_starting_ || session_ == nullptr || session_->is_over()) {
    return absl::FailedPreconditionError(
        "there is no session\nLaunch a program, attach to one, or open a dump.");
  }
  return session_;
}

void Workbench::End() {
  std::unique_lock lock(mutex_);
  is_called_off_ = true;
  std::shared_ptr<Session> session = std::exchange(session_, nullptr);
  lock.unlock();
  if (session != nullptr) session->End();
  // It says what was put back on the board.
  session.reset();
  if (capture_ != nullptr) capture_->Drain();
}

}  // namespace jdbg::editor
