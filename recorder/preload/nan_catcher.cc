#include "recorder/preload/nan_catcher.h"

#include "recorder/preload/findings.h"
#include "recorder/preload/host_process.h"

namespace jdbg::recorder {

void NanCatcher::Start(Recording& recording, CheckContext& context) {
  recording_ = &recording;
  context_ = &context;
}

bool NanCatcher::Mark() {
  if (!context_->IsCurrent()) return false;
  const CheckContext::Scope scope(*context_);
  if (scanner_ == Scanner::kUnknown)
    scanner_ = !IsDebugged() && gpu_.Load(*context_) ? Scanner::kGpu : Scanner::kCpu;
  if (scanner_ == Scanner::kCpu) return cpu_.Mark(buffers_, stream_);
  gpu_.Enter(stream_);
  return gpu_.Mark(buffers_, stream_);
}

bool NanCatcher::BeginLaunch(const LaunchEntry& launch, void* const* parameters, Handle stream) {
  Poll(/*is_last=*/false);
  pthread_mutex_lock(&mutex_);
  buffers_ = arguments_.Find(*recording_, launch, parameters);
  stream_ = stream;
  launch_ = launch.number;
  if (!buffers_.empty() && Mark()) return true;
  if (!buffers_.empty()) recording_->NoteUnchecked(launch.kernel);
  pthread_mutex_unlock(&mutex_);
  return false;
}

bool NanCatcher::BeginUnscanned(Handle stream) {
  if (scanner_ != Scanner::kGpu || !context_->IsCurrent()) return false;
  pthread_mutex_lock(&mutex_);
  buffers_ = {};
  stream_ = stream;
  gpu_.Enter(stream);
  return true;
}

void NanCatcher::End(Result result) {
  if (scanner_ == Scanner::kGpu) {
    if (result == 0) gpu_.Compare(buffers_, stream_, launch_);
    gpu_.Leave(stream_);
  } else if (result == 0) {
    const CheckContext::Scope scope(*context_);
    if (const std::optional<Finding> finding = cpu_.Compare(buffers_, stream_, launch_))
      ReportFinding(*recording_, *finding);
  }
  pthread_mutex_unlock(&mutex_);
}

void NanCatcher::Poll(bool is_last) {
  if (scanner_ != Scanner::kGpu) return;
  const Lock lock(mutex_);
  if (const std::optional<Finding> finding = gpu_.TakeFinding(*context_, is_last))
    ReportFinding(*recording_, *finding);
}

void NanCatcher::Forget() {
  const Lock lock(mutex_);
  scanner_ = Scanner::kUnknown;
  gpu_ = {};
}

}  // namespace jdbg::recorder
