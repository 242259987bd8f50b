#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_GPU_COMMANDS_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_GPU_COMMANDS_H_

// The commands that jdbg adds to the debugger's: `gpu`, `catch launch`, `catch api-error` and
// `info placement`.

#include <optional>
#include <string>
#include <vector>

#include "client/debug/debugger.h"
#include "client/frontends/console/command_text.h"
#include "client/frontends/console/printer.h"
#include "client/frontends/console/source_view.h"

namespace jdbg::console {

// Nothing if the command is not one of these.
std::optional<absl::Status> TryGpuCommand(const CommandText& command, debug::Debugger& debugger,
                                          Printer& printer, SourceView& source);

// The whole lines that the start of a `gpu` command could become.
std::vector<std::string> CompleteGpuCommand(const std::string& typed);

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_GPU_COMMANDS_H_
