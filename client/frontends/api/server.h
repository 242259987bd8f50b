#ifndef JDBG_CLIENT_FRONTENDS_API_SERVER_H_
#define JDBG_CLIENT_FRONTENDS_API_SERVER_H_

#include "client/frontends/editor/host.h"

namespace jdbg::api {

struct ServerOptions {
  Path socket;
  bool ends_with_input = false;
};

// Prints the socket's path, and serves debug.proto there to this user alone, until a signal comes.
absl::Status Serve(editor::Host& host, const ServerOptions& options);

}  // namespace jdbg::api

#endif  // JDBG_CLIENT_FRONTENDS_API_SERVER_H_
