#include "agent/faults/kernel_log_access.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/unix_socket.h"

namespace jdbg::agent {
namespace {

// Its folder lets only the group in.
constexpr const char* kKernelLogSocket = "/run/jdbg/kmsg.sock";

Fd OpenDevice(const System& system) {
  return OpenFile(system.At("/dev/kmsg"), O_RDONLY | O_NONBLOCK).value_or(Fd());
}

}  // namespace

Fd OpenKernelLog(const System& system) {
  if (Fd own = OpenDevice(system); own.valid()) return own;
  const absl::StatusOr<Fd> service = ConnectToSocket(system.At(kKernelLogSocket));
  if (!service.ok() || !WaitReadable({service->get()}, absl::Seconds(10))) return {};
  return ReceiveDescriptor(*service);
}

KernelLogSocket::KernelLogSocket(const System& system)
    : system_(system), listener_(ListenOnSocket(system.At(kKernelLogSocket)).value_or(Fd())) {}

KernelLogSocket::~KernelLogSocket() { unlink(system_.At(kKernelLogSocket).c_str()); }

void KernelLogSocket::Answer() const {
  const Fd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (const Fd log = OpenDevice(system_); log.valid()) SendDescriptor(connection, log);
}

}  // namespace jdbg::agent
