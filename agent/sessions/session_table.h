#ifndef JDBG_AGENT_SESSIONS_SESSION_TABLE_H_
#define JDBG_AGENT_SESSIONS_SESSION_TABLE_H_

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "agent/sessions/session.h"

namespace jdbg::agent {

// Every session of one `serve`, each running on a thread of its own.
class SessionTable {
 public:
  explicit SessionTable(SessionHome home) : home_(std::move(home)) {}
  // Waits for every session to be over.
  ~SessionTable();

  // `held` stays open for as long as the session lasts.
  absl::StatusOr<std::shared_ptr<Session>> Start(const v1::StartSession& request, Fd held,
                                                 SessionClaims claims);
  absl::StatusOr<std::shared_ptr<Session>> Find(const std::string& id) const;
  v1::ListSessionsResponse List() const;

  // Aborts every session, and any that starts later.
  void Close();

 private:
  const SessionHome home_;
  mutable std::mutex mutex_;
  std::condition_variable one_ended_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
  bool closed_ = false;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SESSION_TABLE_H_
