#include "client/frontends/dap/stop_state.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace jdbg::dap {

int StopState::Begin(const v1::Stopped& stopped) {
  const std::lock_guard lock(mutex_);
  stopped_ = stopped;
  groups_.reset();
  references_.clear();
  expressions_.clear();
  return stopped.thread().has_gpu() ? kGpuFocusId
                                    : std::max(static_cast<int>(stopped.thread().cpu()), 1);
}

v1::Stopped StopState::stopped() const {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

std::optional<v1::GpuThreadGroups> StopState::groups() const {
  const std::lock_guard lock(mutex_);
  return groups_;
}

void StopState::SetGroups(const v1::GpuThreadGroups& groups) {
  const std::lock_guard lock(mutex_);
  groups_ = groups;
}

absl::StatusOr<v1::ThreadId> StopState::Thread(int64_t id) const {
  const std::lock_guard lock(mutex_);
  if (id > 0 && id < kGpuFocusId) {
    v1::ThreadId thread;
    thread.set_cpu(id);
    return thread;
  }
  if (id == kGpuFocusId && stopped_.thread().has_gpu()) return stopped_.thread();
  if (id > kGpuFocusId && groups_ && id - kGpuFocusId <= groups_->groups_size()) {
    return groups_->groups(static_cast<int>(id - kGpuFocusId - 1)).first();
  }
  return absl::NotFoundError(absl::StrCat("There is no thread ", id, " at this stop."));
}

int StopState::Add(const v1::VariablesRequest& variables) {
  const std::lock_guard lock(mutex_);
  references_[++last_reference_] = variables;
  return last_reference_;
}

absl::StatusOr<v1::VariablesRequest> StopState::Find(int64_t reference) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = references_.find(reference); found != references_.end()) {
    return found->second;
  }
  return absl::NotFoundError(
      absl::StrCat("There is no frame or variable ", reference, " at this stop."));
}

void StopState::Remember(int64_t reference, const v1::VariableList& variables) {
  const std::lock_guard lock(mutex_);
  for (const v1::Variable& variable : variables.variables()) {
    expressions_.try_emplace({reference, variable.name()}, variable.expression());
  }
}

std::string StopState::ExpressionOf(int64_t reference, const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = expressions_.find({reference, name});
  return found == expressions_.end() ? "" : found->second;
}

}  // namespace jdbg::dap
