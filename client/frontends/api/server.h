#ifndef JDBG_CLIENT_FRONTENDS_API_SERVER_H_
#define JDBG_CLIENT_FRONTENDS_API_SERVER_H_

#include <string>

#include "absl/status/status.h"
#include "base/files.h"

namespace jdbg::api {

struct ServerOptions {
  Path socket;
  // For a request that names none.
  std::string target;
  bool ends_with_input = false;
};

// Prints the socket's path, and serves debug.proto there to this user alone, until a signal comes.
absl::Status Serve(const ServerOptions& options);

}  // namespace jdbg::api

#endif  // JDBG_CLIENT_FRONTENDS_API_SERVER_H_
