#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/gdb/drop_in.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/run/runner.h"

namespace jdbg::cli {
namespace {

absl::StatusOr<int> Main(const std::vector<std::string>& words) {
  CommandLine line;
  AddTargetCommands(line);
  AddProjectCommands(line);
  AddDeploysCommands(line);
  AddRunCommands(line);
  AddTestCommands(line);
  AddDebugCommands(line);
  AddSessionCommands(line);
  AddFaultCommands(line);
  AddCrashesCommands(line);
  AddCaptureCommands(line);
  AddFileCommands(line);
  AddBoardCommands(line);
  AddDoctorCommands(line);
  AddEditorCommands(line);
  AddManualCommands(line);
  return line.Run(words);
}

// Were one closed, the link to the board would take its number, and get what is meant for it.
void OpenStandardStreams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}
// Before gRPC's static initialisers, which open descriptors too.
[[gnu::section(".preinit_array"), gnu::used]] constexpr auto kAtStart = OpenStandardStreams;

}  // namespace
}  // namespace jdbg::cli

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  // An inherited SIG_IGN would have the kernel discard exit codes.
  std::signal(SIGCHLD, SIG_DFL);
  absl::StatusOr<int> code;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    code = jdbg::Path(argv[0]).filename() == "jdbg-gdb" ? jdbg::gdb::BecomeGdb(words)
                                                        : jdbg::cli::Main(words);
  } catch (const std::exception& error) {
    code = absl::InternalError(error.what());
  }
  if (!code.ok()) jdbg::ReportError(code.status());
  return code.value_or(jdbg::kExitFailed);
}
