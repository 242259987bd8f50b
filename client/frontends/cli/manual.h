#ifndef JDBG_CLIENT_FRONTENDS_CLI_MANUAL_H_
#define JDBG_CLIENT_FRONTENDS_CLI_MANUAL_H_

// The man page and the shells' completions, both made from what --help shows.

#include <string>
#include <vector>

#include "base/status.h"

namespace jdbg::cli {

absl::Status PrintManPage();

// `words` follow `jdbg`, and the last is being typed. Prints what it may become, a line each. With
// no line, the shell offers files.
absl::Status PrintCompletions(const std::vector<std::string>& words);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_MANUAL_H_
