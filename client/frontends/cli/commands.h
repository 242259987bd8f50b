#ifndef JDBG_CLIENT_FRONTENDS_CLI_COMMANDS_H_
#define JDBG_CLIENT_FRONTENDS_CLI_COMMANDS_H_

#include "client/frontends/cli/command_line.h"

namespace jdbg::cli {

// Each is in the file of its name. --help lists the commands in this order.
void AddTargetCommands(CommandLine& line);
void AddProjectCommands(CommandLine& line);
void AddDeploysCommands(CommandLine& line);
void AddRunCommands(CommandLine& line);
void AddTestCommands(CommandLine& line);
void AddDebugCommands(CommandLine& line);
void AddSessionCommands(CommandLine& line);
void AddFaultCommands(CommandLine& line);
void AddCrashesCommands(CommandLine& line);
void AddCaptureCommands(CommandLine& line);
void AddFileCommands(CommandLine& line);
void AddBoardCommands(CommandLine& line);
void AddDoctorCommands(CommandLine& line);
void AddEditorCommands(CommandLine& line);
void AddManualCommands(CommandLine& line);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_COMMANDS_H_
