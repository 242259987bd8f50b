#ifndef JDBG_AGENT_SERVER_HANDLE_H_
#define JDBG_AGENT_SERVER_HANDLE_H_

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "proto/grpc_status.h"

namespace jdbg::agent {

// Runs a call's body, and logs it under the caller's name. std::filesystem reports some failures by
// throwing, and those are the client's to see.
template <typename Body>
grpc::Status Handle(const Body& body, const char* name = __builtin_FUNCTION()) {
  const absl::Time start = MonotonicNow();
  absl::Status status;
  try {
    status = body();
  } catch (const std::filesystem::filesystem_error& error) {
    status = ErrnoError("use " + error.path1().string(), error.code().value());
  }
  // A test's telemetry is read several times a second, and would push all else out.
  if (!status.ok() || absl::string_view(name) != "Describe") LogCall(name, start, status);
  return ToGrpc(status);
}

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SERVER_HANDLE_H_
