#ifndef JDBG_CLIENT_DEBUG_INSPECT_EXPRESSIONS_H_
#define JDBG_CLIENT_DEBUG_INSPECT_EXPRESSIONS_H_

// The text of C++ expressions and types.

#include <functional>
#include <string>

#include "absl/status/statusor.h"

namespace jdbg::debug {

// With brackets around it, unless it can stand before a `[` or a `.` as it is.
std::string AsOperand(const std::string& expression);

// Whether it assigns, or calls a function.
bool HasSideEffect(const std::string& expression);

// Replaces each access, such as `*p`, `a[i]` or `s->x`, by what `replace` makes of it, from the
// inside out. `is_step` says that a member or an element of it is taken next. One whose address or
// size is taken, and the rest of the text, stay as they are, valid or not.
using AccessReplacer =
    std::function<absl::StatusOr<std::string>(const std::string& access, bool is_step)>;
absl::StatusOr<std::string> ReplaceAccesses(const std::string& expression,
                                            const AccessReplacer& replace);

// cuda-gdb knows a type only by this: "Box<ns::Id>" of "robot::Box<ns::Id>".
std::string WithoutScope(const std::string& type);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_EXPRESSIONS_H_
