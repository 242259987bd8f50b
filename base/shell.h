#ifndef JDBG_BASE_SHELL_H_
#define JDBG_BASE_SHELL_H_

#include <string>
#include <vector>

#include "base/status.h"

namespace jdbg {

// Text that a POSIX shell reads back as exactly this one word.
std::string ShellQuote(absl::string_view word);

std::string ShellJoin(const std::vector<std::string>& words);

// Splits at white space, honouring quotes and backslashes. Nothing is expanded.
absl::StatusOr<std::vector<std::string>> ShellSplit(absl::string_view text);

}  // namespace jdbg

#endif  // JDBG_BASE_SHELL_H_
