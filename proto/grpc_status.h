#ifndef JDBG_PROTO_GRPC_STATUS_H_
#define JDBG_PROTO_GRPC_STATUS_H_

#include <grpcpp/support/status.h>

#include <string>

#include "absl/status/status.h"

namespace jdbg {

// The codes with which gRPC itself reports a lost connection. The agent never sends them.
inline bool MeansLostLink(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsUnknown(status);
}

inline grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels percent-encoded in a header, and a header over 8 KiB breaks the call.
  constexpr size_t kMaxMessage = 2500;
  return {MeansLostLink(status) ? grpc::FAILED_PRECONDITION
                                : static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kMaxMessage))};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace jdbg

#endif  // JDBG_PROTO_GRPC_STATUS_H_
