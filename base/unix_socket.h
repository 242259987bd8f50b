#ifndef JDBG_BASE_UNIX_SOCKET_H_
#define JDBG_BASE_UNIX_SOCKET_H_

#include <sys/socket.h>

#include <optional>

#include "base/files.h"

namespace jdbg {

// Unavailable when the socket is there, and nobody listens.
absl::StatusOr<Fd> ConnectToSocket(const Path& path);

// Replaces whatever is at `path`. Anyone who can enter its folder can connect.
absl::StatusOr<Fd> ListenOnSocket(const Path& path);

// Who is at the other end of a connection.
std::optional<ucred> PeerOf(const Fd& connection);

// Hands a descriptor to the other end of a connection, and takes one from it.
void SendDescriptor(const Fd& connection, const Fd& file);
// Invalid if the other end has sent none.
Fd ReceiveDescriptor(const Fd& connection);

}  // namespace jdbg

#endif  // JDBG_BASE_UNIX_SOCKET_H_
