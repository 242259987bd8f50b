#ifndef JDBG_AGENT_SERVER_HANDLE_H_
#define JDBG_AGENT_SERVER_HANDLE_H_

#include "base/files.h"
#include "proto/grpc_status.h"

namespace jdbg::agent {

// Runs a call's body. std::filesystem reports some failures by throwing, and those are the
// caller's to see.
template <typename Body>
grpc::Status Handle(const Body& body) {
  try {
    return ToGrpc(body());
  } catch (const std::filesystem::filesystem_error& error) {
    return ToGrpc(ErrnoError("use " + error.path1().string(), error.code().value()));
  }
}

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_HANDLE_H_
