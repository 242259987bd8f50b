#ifndef JDBG_CLIENT_FRONTENDS_DAP_STOP_STATE_H_
#define JDBG_CLIENT_FRONTENDS_DAP_STOP_STATE_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::dap {

// The latest stop, and the numbers by which the editor names its threads, frames and variables.
// Those of frames and variables last until the next stop, and are never used again. Thread-safe.
class StopState {
 public:
  // A CPU thread has the debugger's number. The groups of GPU threads follow this one.
  static constexpr int kGpuFocusId = 1'000'000;

  // Returns the number of the stop's thread.
  int Begin(const v1::Stopped& stopped);
  v1::Stopped stopped() const;

  std::optional<v1::GpuThreadGroups> groups() const;
  void SetGroups(const v1::GpuThreadGroups& groups);
  absl::StatusOr<v1::ThreadId> Thread(int64_t id) const;

  // A frame is named by the request for its locals.
  int Add(const v1::VariablesRequest& variables);
  absl::StatusOr<v1::VariablesRequest> Find(int64_t reference) const;

  // The expressions of the variables that have been listed under a reference, to set them by.
  void Remember(int64_t reference, const v1::VariableList& variables);
  std::string ExpressionOf(int64_t reference, const std::string& name) const;

 private:
  mutable std::mutex mutex_;
  v1::Stopped stopped_;
  std::optional<v1::GpuThreadGroups> groups_;
  int last_reference_ = 0;
  std::map<int64_t, v1::VariablesRequest> references_;
  std::map<std::pair<int64_t, std::string>, std::string> expressions_;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_STOP_STATE_H_
