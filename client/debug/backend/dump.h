#ifndef JDBG_CLIENT_DEBUG_BACKEND_DUMP_H_
#define JDBG_CLIENT_DEBUG_BACKEND_DUMP_H_

#include "client/lib/target/agent_client.h"

namespace jdbg::debug {

// A GPU dump or a CPU core file.
struct Dump {
  Path path;
  bool is_on_board = false;
  bool is_gpu = false;
};

// These read the file's header to learn which kind it is. Errors call it `name`.
absl::StatusOr<Dump> IdentifyHostDump(const Path& path, const std::string& name);
absl::StatusOr<Dump> IdentifyBoardDump(AgentClient& agent, const Path& path);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_DUMP_H_
