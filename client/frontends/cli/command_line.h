#ifndef JDBG_CLIENT_FRONTENDS_CLI_COMMAND_LINE_H_
#define JDBG_CLIENT_FRONTENDS_CLI_COMMAND_LINE_H_

#include "client/frontends/cli/arguments.h"

namespace CLI {
class App;
}

namespace jdbg::cli {

// Gives `app` every command and option of jdbg's. Parsing then fills `out`.
void DefineCommandLine(CLI::App& app, Arguments& out);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_COMMAND_LINE_H_
