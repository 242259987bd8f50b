#include <unistd.h>

#include <csignal>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "agent/board/service_setup.h"
#include "agent/capture/arming.h"
#include "agent/capture/collector.h"
#include "agent/compilers/compiler_call.h"
#include "agent/compilers/variant.h"
#include "agent/files/tree_switch.h"
#include "agent/server/board_service.h"
#include "agent/server/home.h"
#include "agent/server/login_shell.h"
#include "agent/server/relay.h"
#include "agent/server/serve.h"
#include "agent/sessions/keeper.h"
#include "agent/sessions/launcher_tracer.h"
#include "base/environment.h"
#include "base/version.h"
#include "proto/json.h"

namespace jdbg::agent {
namespace {

constexpr const char* kUsage = R"(Usage: jdbg-agent COMMAND

The part of jdbg that runs on a board. `jdbg target add` installs it, and jdbg starts it.

As a user, each with [--home DIR]:
  stdio    Join standard input and output to `serve`, starting that if needed
  serve    Serve gRPC on a private unix socket; --exit-when-idle ends it when unused
  stop     End `serve` and its sessions

The root service:
  board                     Keep the leases, and change settings for members of group jdbg
  service install USER      Have the init system run it, and let USER use it
  service uninstall USER    Undo that; the service goes with its last user
  service check USER        Print unsupported, absent, outdated or ready

Unattended capture, which `jdbg capture` sets up:
  capture disable system|user|no-systemd NAME DIR    Undo that, as root for a system's service
  capture stopped FOLDER                             Record how the service has ended

DIR holds the socket and the deploys. The default is $JDBG_HOME/agent, else ~/.jdbg/agent.)";

absl::Status UsageError() {
  return absl::InvalidArgumentError(std::string("bad arguments\n") + kUsage);
}

absl::Status ManageService(System& system, const std::string& action, const std::string& user) {
  if (action == "install") return InstallService(system, user);
  if (action == "uninstall") return UninstallService(system, user);
  if (action != "check") return UsageError();
  std::cout << CheckService(system, user) << "\n";
  return absl::OkStatus();
}

absl::StatusOr<v1::Capture> ChangeCapture(const System& system,
                                          const std::vector<std::string>& words) {
  v1::Capture::Kind kind = v1::Capture::SYSTEM;
  if (words.size() != 5 ||
      !v1::Capture::Kind_Parse(absl::AsciiStrToUpper(absl::StrReplaceAll(words[2], {{"-", "_"}})),
                               &kind))
    return UsageError();
  const std::string& action = words[1];
  const ArmingRequest request{kind, words[3], words[4], /*dumps=*/action == "enable"};
  if (action == "find") return FindService(system, request.name, kind == v1::Capture::USER);
  if (action == "enable" || action == "enable-without-dumps") return Arm(system, request);
  return action == "disable" ? Disarm(system, request) : UsageError();
}

absl::Status ManageCapture(const System& system, const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "collect")
    return CollectCrash(system, CaptureFolder(Path(words[1]).parent_path()));
  if (words.size() == 3 && words[1] == "starting")
    return RefreshVariables(system, CaptureFolder(words[2]));
  if (words.size() == 3 && words[1] == "stopped")
    return CollectAfterStop(system, CaptureFolder(words[2]));
  ASSIGN_OR_RETURN(const v1::Capture capture, ChangeCapture(system, words));
  ASSIGN_OR_RETURN(const std::string text, ToJson(capture, JsonStyle::kLine));
  std::cout << "\njdbg:capture=" << text;
  return absl::OkStatus();
}

absl::Status RunAsUser(const System& system, const std::vector<std::string>& arguments) {
  const std::string& command = arguments.front();
  Path folder;
  bool exit_when_idle = false;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i] == "--home" && i + 1 < arguments.size()) {
      folder = arguments[++i];
    } else if (arguments[i] == "--exit-when-idle" && command == "serve") {
      exit_when_idle = true;
    } else {
      return UsageError();
    }
  }
  if (folder.empty()) {
    ASSIGN_OR_RETURN(folder, JdbgHome());
    folder /= "agent";
  }
  ASSIGN_OR_RETURN(const Home home, Home::Enter(folder));
  if (command == "serve") return Serve(home, system, exit_when_idle);
  return command == "stdio" ? RelayStdio(home, system) : home.StopServer();
}

absl::Status RunInBuild(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3) return UsageError();
  if (arguments[0] == "compile") return RunCompiler({arguments.begin() + 1, arguments.end()});
  ASSIGN_OR_RETURN(const int code,
                   RunBuild(arguments[1], {arguments.begin() + 2, arguments.end()}));
  std::exit(code);
}

absl::Status AnswerVariantRequest() {
  ASSIGN_OR_RETURN(const std::string input, ReadUpTo(STDIN_FILENO, SIZE_MAX));
  v1::VariantRequest request;
  if (!request.ParseFromString(input)) return UsageError();
  return WriteAll(STDOUT_FILENO, BuildVariant(request).SerializeAsString())
             ? absl::OkStatus()
             : ErrnoError("write the answer");
}

absl::Status RunOnSystem(const std::string& command, const std::vector<std::string>& arguments) {
  // Tests put a made-up tree in place of the board's /sys, /dev, /etc, /run and tools.
  const std::string root = GetEnv("JDBG_BOARD_ROOT");
  System system(root.empty() ? "/" : root);
  if (command == "board" && arguments.size() == 1) return RunBoardService(system);
  if (command == "capture" || command == "collect") return ManageCapture(system, arguments);
  if (command == "service" && arguments.size() == 3) {
    return ManageService(system, arguments[1], arguments[2]);
  }
  if (command != "serve" && command != "stdio" && command != "stop") return UsageError();
  return RunAsUser(system, arguments);
}

absl::Status Main(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "" : arguments.front();
  if (command == "keep") return RunKeeper();
  if (command == "follow" && arguments.size() == 2) return FollowAndDebug(arguments[1]);
  if (command == "resume-switch" && arguments.size() == 2)
    return RunSwitchGuard(DeployFolder(arguments[1]));
  if (command == "build" || command == "compile") return RunInBuild(arguments);
  if (command == "variant") return AnswerVariantRequest();
  if (command == "save-environment" && arguments.size() == 2) return SaveEnvironment(arguments[1]);
  if (command == "idle") {
    while (true) pause();
  }
  if (command == "--version" || command == "--help") {
    std::cout << (command == "--help" ? kUsage : std::string("jdbg-agent ") + Version()) << "\n";
    return absl::OkStatus();
  }
  return RunOnSystem(command, arguments);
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
