#include <csignal>
#include <iostream>
#include <string>
#include <vector>

#include "agent/server/home.h"
#include "agent/server/relay.h"
#include "agent/server/serve.h"
#include "agent/sessions/keeper.h"
#include "base/environment.h"
#include "base/version.h"

namespace jdbg::agent {
namespace {

constexpr const char* kUsage = R"(Usage: jdbg-agent COMMAND [--home FOLDER]

The part of jdbg that runs on a board. `jdbg target add` installs it, and jdbg starts it.

  stdio      Join standard input and output to `serve`, starting that if needed
  serve      Serve gRPC on a private unix socket; --exit-when-idle ends it when unused
  stop       End `serve` and its sessions
  --version

FOLDER holds the socket and the deploys. The default is $JDBG_HOME/agent, else ~/.jdbg/agent.)";

absl::Status Main(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "" : arguments.front();
  if (command == "keep") return RunKeeper();
  if (command == "--version" || command == "--help") {
    std::cout << (command == "--help" ? kUsage : std::string("jdbg-agent ") + Version()) << "\n";
    return absl::OkStatus();
  }
  absl::Status usage_error = absl::InvalidArgumentError(std::string("bad arguments\n") + kUsage);
  if (command != "serve" && command != "stdio" && command != "stop") return usage_error;

  Path folder;
  bool exit_when_idle = false;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i] == "--home" && i + 1 < arguments.size()) {
      folder = arguments[++i];
    } else if (arguments[i] == "--exit-when-idle" && command == "serve") {
      exit_when_idle = true;
    } else {
      return usage_error;
    }
  }
  if (folder.empty()) {
    ASSIGN_OR_RETURN(folder, JdbgHome());
    folder /= "agent";
  }
  ASSIGN_OR_RETURN(const Home home, Home::Enter(folder));
  if (command == "serve") return Serve(home, exit_when_idle);
  return command == "stdio" ? RelayStdio(home) : home.StopServer();
}

}  // namespace
}  // namespace jdbg::agent

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  // An inherited SIG_IGN would have the kernel discard exit codes.
  std::signal(SIGCHLD, SIG_DFL);
  absl::Status status;
  try {
    status = jdbg::agent::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  if (!status.ok()) std::cerr << "jdbg-agent: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
