#ifndef JDBG_CLIENT_FRONTENDS_CLI_UP_TO_DATE_H_
#define JDBG_CLIENT_FRONTENDS_CLI_UP_TO_DATE_H_

#include <string>

#include "client/frontends/cli/context.h"
#include "client/lib/deploy/program.h"

namespace jdbg::cli {

// Finds what `name` means, as ResolveProgram does, and builds it if it is a .cu file. A deployed
// program that is out of date is built and sent again. Where this checkout cannot do that, the user
// gets a warning.
absl::StatusOr<BoardProgram> ResolveUpToDate(const Context& context, AgentClient& agent,
                                             const std::string& name);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_UP_TO_DATE_H_
