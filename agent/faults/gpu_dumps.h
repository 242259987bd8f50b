#ifndef JDBG_AGENT_FAULTS_GPU_DUMPS_H_
#define JDBG_AGENT_FAULTS_GPU_DUMPS_H_

#include <chrono>

#include "base/environment.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

// Adds the addresses and builds of a process whose kernel has faulted or hangs.
void NoteGpuProcess(pid_t pid, v1::Evidence& evidence);

// The dumps that the CUDA driver writes for a program and its children. The first one counts.
class GpuDumps {
 public:
  explicit GpuDumps(Path folder) : folder_(std::move(folder)) {}

  // Has the driver dump here, on a fault; and on request, if the GPU can preempt a kernel.
  void Enable(Environment& environment, bool is_full, bool has_flags, bool can_preempt) const;

  // Call it often while the program runs: a process's addresses can be read only while it dumps.
  void Watch(v1::Evidence& evidence);

  // Asks each process that uses the GPU for a dump.
  void Request();
  // Whether a dump that was requested is still to come, or to be finished.
  bool is_awaited() const { return awaited_until_ > Clock::now(); }

  // Empty while there is none.
  const Path& dump() const { return dump_; }
  pid_t writer() const { return writer_; }

  // A line for the user, every few seconds while a dump grows. Else empty.
  std::string TakeProgress();

 private:
  using Clock = std::chrono::steady_clock;

  const Path folder_;
  Path dump_;
  pid_t writer_ = 0;
  uintmax_t size_ = 0;
  uintmax_t size_shown_ = 0;
  Clock::time_point next_progress_;
  bool was_requested_ = false;
  Clock::time_point awaited_until_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_GPU_DUMPS_H_
