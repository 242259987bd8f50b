#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_WORKBENCH_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_WORKBENCH_H_

#include <memory>
#include <mutex>

#include "client/frontends/editor/host.h"
#include "client/frontends/editor/output_capture.h"
#include "client/frontends/editor/session.h"

namespace jdbg::editor {

// All that an editor can do: the project's commands, and one session at a time. The gRPC API and
// the debug adapter only translate. It takes over the process's standard streams. Thread-safe.
class Workbench {
 public:
  static absl::StatusOr<std::unique_ptr<Workbench>> Create(Host& host, EventSink sink);
  ~Workbench() { End(); }

  Host& host() { return host_; }
  absl::StatusOr<v1::BuildReport> Build(const v1::ProjectRequest& request);
  absl::StatusOr<v1::DeployReport> Deploy(const v1::ProjectRequest& request);

  absl::StatusOr<v1::StartResponse> Start(const v1::StartRequest& request);
  // Fails unless Start has succeeded, and the session is not over.
  absl::StatusOr<std::shared_ptr<Session>> session();
  // A Start that is still building, or waiting for the board, fails once it has done that.
  void End();

 private:
  Workbench(Host& host, EventSink sink) : host_(host), sink_(std::move(sink)) {}

  ProgressCallback ReportProgress() const;
  absl::StatusOr<v1::StartResponse> OpenSession(const v1::StartRequest& request);

  Host& host_;
  const EventSink sink_;
  std::unique_ptr<OutputCapture> capture_;
  // Two builds would share one folder.
  std::mutex build_mutex_;

  std::mutex mutex_;
  bool is_starting_ = false;
  bool is_called_off_ = false;
  std::shared_ptr<Session> session_;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_WORKBENCH_H_
