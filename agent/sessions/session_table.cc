#include "agent/sessions/session_table.h"

#include <random>
#include <thread>

#include "absl/strings/str_format.h"

namespace jdbg::agent {
namespace {

constexpr const char* kClosedReason = "the agent was stopped, so it ended the program";

// Random, so that an id from before a restart of the agent names no newer session.
std::string NewId() {
  std::random_device random;
  return absl::StrFormat("%08x%04x", random(), random() & 0xffff);
}

}  // namespace

SessionTable::~SessionTable() {
  Close();
  std::unique_lock lock(mutex_);
  one_ended_.wait(lock, [this] { return sessions_.empty(); });
}

absl::StatusOr<std::shared_ptr<Session>> SessionTable::Start(const v1::StartSession& request,
                                                             Fd held, SessionClaims claims) {
  const std::string id = NewId();
  ASSIGN_OR_RETURN(std::shared_ptr<Session> session,
                   Session::Start(home_, id, request, std::move(claims)));
  const std::lock_guard lock(mutex_);
  sessions_[id] = session;
  if (closed_) session->Abort(kClosedReason);
  std::thread([this, id, running = session.get(), held = std::move(held)] {
    running->Run();
    const std::lock_guard lock(mutex_);
    sessions_.erase(id);
    one_ended_.notify_all();
  }).detach();
  return session;
}

absl::StatusOr<std::shared_ptr<Session>> SessionTable::Find(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto session = sessions_.find(id);
  if (session == sessions_.end()) return absl::NotFoundError("there is no session " + id);
  return session->second;
}

v1::ListSessionsResponse SessionTable::List() const {
  const std::lock_guard lock(mutex_);
  v1::ListSessionsResponse response;
  for (const auto& [id, session] : sessions_) *response.add_sessions() = session->Summary();
  return response;
}

void SessionTable::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& [id, session] : sessions_) session->Abort(kClosedReason);
}

}  // namespace jdbg::agent
