#ifndef JDBG_BASE_STATUS_H_
#define JDBG_BASE_STATUS_H_

// An error's message is what the user reads: the cause on its first line, the next step below.

#include <cerrno>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jdbg {

// "cannot ACTION: No such file or directory".
absl::Status ErrnoError(absl::string_view action, int error = errno);

// Adds a line that tells the user what to do. An OK status stays OK.
absl::Status WithNextStep(const absl::Status& status, absl::string_view next_step);

// Puts "CONTEXT: " before the message. An OK status stays OK.
absl::Status WithContext(const absl::Status& status, absl::string_view context);

}  // namespace jdbg

#define RETURN_IF_ERROR(expression)                                   \
  do {                                                                \
    if (absl::Status jdbg_status = (expression); !jdbg_status.ok()) { \
      return jdbg_status;                                             \
    }                                                                 \
  } while (false)

#define JDBG_JOIN_TOKENS(a, b) a##b
#define JDBG_JOIN(a, b) JDBG_JOIN_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define JDBG_ASSIGN_OR_RETURN(holder, target, ...) \
  auto holder = (__VA_ARGS__);                     \
  if (!holder.ok()) return holder.status();        \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, ...) \
  JDBG_ASSIGN_OR_RETURN(JDBG_JOIN(jdbg_result_, __COUNTER__), target, __VA_ARGS__)

#endif  // JDBG_BASE_STATUS_H_
