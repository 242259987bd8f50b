#ifndef JDBG_AGENT_FAULTS_KERNEL_LOG_ACCESS_H_
#define JDBG_AGENT_FAULTS_KERNEL_LOG_ACCESS_H_

#include "agent/platform/system.h"

// A Jetson's kernel log is closed to users, and is the only sign of some GPU faults. The root
// service opens it for the members of its group.

namespace jdbg::agent {

// Invalid if this user can read it neither directly nor through the root service. It does not
// block.
Fd OpenKernelLog(const System& system);

// The root service's side. It reads nothing from a caller.
class KernelLogSocket {
 public:
  explicit KernelLogSocket(const System& system);
  ~KernelLogSocket();

  int fd() const { return listener_.get(); }
  // Gives the next caller a read-only descriptor of its own.
  void Answer() const;

 private:
  const System& system_;
  const Fd listener_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_KERNEL_LOG_ACCESS_H_
