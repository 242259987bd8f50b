#ifndef JDBG_AGENT_FAULTS_KERNEL_LOG_H_
#define JDBG_AGENT_FAULTS_KERNEL_LOG_H_

#include "agent/platform/system.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

// What the kernel logs from now on.
class KernelLog {
 public:
  explicit KernelLog(const System& system);

  bool is_readable() const { return file_.valid(); }
  // Adds the lines, and among them those that report a GPU fault which `program` may have made.
  void AddTo(v1::Evidence& evidence, pid_t program) const;

 private:
  Fd file_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_KERNEL_LOG_H_
