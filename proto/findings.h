#ifndef JDBG_PROTO_FINDINGS_H_
#define JDBG_PROTO_FINDINGS_H_

// Makes the findings of `jdbg doctor`. Both the agent and the client have checks.

#include "absl/strings/string_view.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg {

v1::Finding Passed(absl::string_view check, absl::string_view found);
v1::Finding Skipped(absl::string_view check, absl::string_view cause, absl::string_view fix = "");
v1::Finding Warning(absl::string_view check, absl::string_view cause, absl::string_view fix);
v1::Finding Failed(absl::string_view check, absl::string_view cause, absl::string_view fix);

// From a message that has the cause on its first line and the next step below.
v1::Finding Explained(absl::string_view check, v1::Finding::Severity severity,
                      absl::string_view message);

}  // namespace jdbg

#endif  // JDBG_PROTO_FINDINGS_H_
