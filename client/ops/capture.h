#ifndef JDBG_CLIENT_OPS_CAPTURE_H_
#define JDBG_CLIENT_OPS_CAPTURE_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/lib/target/transport.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::ops {

absl::StatusOr<v1::CaptureReport> ListCaptures(const Transport& transport);

// `wanted` has the name and `dumps`. With the kind SYSTEM, a user's service of that name will do
// too.
absl::StatusOr<v1::Capture> EnableCapture(const Transport& transport, v1::Capture wanted);
absl::StatusOr<v1::Capture> DisableCapture(const Transport& transport, const std::string& name);
// Returns those that it has disabled.
absl::StatusOr<v1::CaptureReport> DisableAllCaptures(const Transport& transport);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_CAPTURE_H_
