#include "base/unix_socket.h"

#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>

namespace jdbg {
namespace {

// A new socket, on which `operation` has been done with `path` as its address.
absl::StatusOr<Fd> OpenSocket(const Path& path, int (*operation)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string action = "use the socket " + path.string();
  if (path.string().size() >= sizeof address.sun_path) return ErrnoError(action, ENAMETOOLONG);
  path.string().copy(address.sun_path, sizeof address.sun_path);
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (operation(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return ErrnoError(action);
  }
  return fd;
}

// One byte, with room for one descriptor beside it.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

absl::StatusOr<Fd> ConnectToSocket(const Path& path) { return OpenSocket(path, connect); }

absl::StatusOr<Fd> ListenOnSocket(const Path& path) {
  // By way of another name, so that a caller never finds the path missing or closed to it.
  const Path draft = path.string() + ".new";
  unlink(draft.c_str());
  ASSIGN_OR_RETURN(Fd listener, OpenSocket(draft, bind));
  if (chmod(draft.c_str(), 0666) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      rename(draft.c_str(), path.c_str()) != 0) {
    return ErrnoError("listen on " + path.string());
  }
  return listener;
}

std::optional<ucred> PeerOf(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

void SendDescriptor(const Fd& connection, const Fd& file) {
  DescriptorMessage message;
  auto* const rights = reinterpret_cast<cmsghdr*>(message.control.data());
  *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  const int number = file.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  sendmsg(connection.get(), &message.header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

Fd ReceiveDescriptor(const Fd& connection) {
  DescriptorMessage message;
  int number = -1;
  if (recvmsg(connection.get(), &message.header, MSG_CMSG_CLOEXEC) > 0 &&
      message.header.msg_controllen > 0) {
    std::memcpy(&number, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof number);
  }
  return Fd(number);
}

}  // namespace jdbg
