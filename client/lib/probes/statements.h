#ifndef JDBG_CLIENT_LIB_PROBES_STATEMENTS_H_
#define JDBG_CLIENT_LIB_PROBES_STATEMENTS_H_

// Finds the statements of CUDA C++ by its punctuation. It expands no macro and knows no type, and
// leaves the last word to the compiler.

#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jdbg::probes {

// Where a probe goes. Offsets are in the file's text.
struct Statement {
  int line = 0;
  size_t begin = 0;
  size_t end = 0;
  // It is the body of an `if` or a loop, with no braces of its own.
  bool needs_braces = false;
  bool is_block = false;
  // Of all the code in its first line.
  size_t line_begin = 0;
  size_t line_end = 0;
  // Its function is not only the GPU's.
  bool may_run_on_cpu = false;
  // Set in a lambda that the CPU gives to a kernel. A probe must use no other names than these, or
  // the two would disagree on what the lambda captures.
  std::optional<std::set<std::string>> known_names;
};

// The first that begins in the line, or after it if the line is empty. It is NotFound for code of
// the CPU's, and FailedPrecondition for a line where no probe can go. The message is the reason.
absl::StatusOr<Statement> FindStatement(absl::string_view text, int line);

// The line of the first statement of the kernel that is defined at this line.
std::optional<int> FindStartOfKernel(absl::string_view text, int line);

}  // namespace jdbg::probes

#endif  // JDBG_CLIENT_LIB_PROBES_STATEMENTS_H_
