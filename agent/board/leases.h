#ifndef JDBG_AGENT_BOARD_LEASES_H_
#define JDBG_AGENT_BOARD_LEASES_H_

// The service Leases of leases.proto, free of gRPC.

#include <memory>

#include "base/subprocess.h"
#include "jdbg/v1/leases.pb.h"

namespace jdbg::agent {

// One caller's place in the queue, and then its share of the lease.
class Claim {
 public:
  // Releases it, if that has not been done.
  virtual ~Claim() = default;

  // Waits for the next event. `restored`, or an error, is the last. For one thread at a time.
  virtual absl::StatusOr<v1::LeaseEvent> Next() = 0;
  // Ends the claim. For any thread.
  virtual void Release() = 0;

  // While any process has this descriptor open, our death does not end the claim.
  virtual int lifeline() const { return kNullFd; }
};

// Thread-safe.
class Leases {
 public:
  virtual ~Leases() = default;

  virtual absl::StatusOr<std::unique_ptr<Claim>> Request(const v1::LeaseRequest& request) = 0;
  virtual absl::StatusOr<v1::LeaseStatus> Status() = 0;
  virtual absl::StatusOr<v1::Restored> Restore(const v1::RestoreRequest& request) = 0;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_LEASES_H_
