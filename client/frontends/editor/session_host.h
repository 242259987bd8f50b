#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_SESSION_HOST_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_SESSION_HOST_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/debug/session/session.h"
#include "client/frontends/editor/text_stream.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::editor {

// An editor's one debug session at a time, with all its events in debug.proto's form. Thread-safe.
class SessionHost {
 public:
  // `target` is for a request that names none.
  SessionHost(std::string target, EventSink sink)
      : target_(std::move(target)), sink_(std::move(sink)) {}
  ~SessionHost() { End(); }

  // `folder` has the project. Empty for the working folder.
  absl::StatusOr<v1::StartResponse> Start(const v1::StartRequest& request, const Path& folder,
                                          const std::stop_token& cancel);
  // Fails unless Start has succeeded, and the session is not over.
  absl::StatusOr<std::shared_ptr<debug::Session>> session();
  // Also cancels a Start, and waits for that.
  void End();

 private:
  absl::StatusOr<std::shared_ptr<debug::Session>> Open(const v1::StartRequest& request,
                                                       const ops::Caller& caller) const;

  const std::string target_;
  const EventSink sink_;

  std::mutex mutex_;
  std::condition_variable started_;
  // Set while a Start is under way.
  std::optional<std::stop_source> starting_;
  std::shared_ptr<debug::Session> session_;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_SESSION_HOST_H_
