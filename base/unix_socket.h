#ifndef JDBG_BASE_UNIX_SOCKET_H_
#define JDBG_BASE_UNIX_SOCKET_H_

#include "base/files.h"

namespace jdbg {

// Unavailable when the socket is there, and nobody listens.
absl::StatusOr<Fd> ConnectToSocket(const Path& path);

// Replaces whatever is at `path`. Anyone who can enter its folder can connect.
absl::StatusOr<Fd> ListenOnSocket(const Path& path);

}  // namespace jdbg

#endif  // JDBG_BASE_UNIX_SOCKET_H_
