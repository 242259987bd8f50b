#ifndef JDBG_CLIENT_LIB_BUILD_BUILD_REQUEST_H_
#define JDBG_CLIENT_LIB_BUILD_BUILD_REQUEST_H_

#include <functional>
#include <memory>
#include <string>

#include <optional>
#include "client/lib/build/platform.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/project/project.h"
#include "client/lib/target/remote_session.h"

namespace jdbg {

// A board that is reached only if it must be.
using Connector = std::function<absl::StatusOr<AgentClient*>()>;

struct BuildRequest {
  const Job& job() const { return deploy.job; }

  Project project;
  Platform platform;
  Connector connect;
  Path jdbg_home;
  // To send the sources, for a build on the board.
  DeployOptions deploy;
  // Runs a program of the board's for a build on the host, as try_run() needs. It makes the file
  // beside it, of the same name with ".failed", if it cannot.
  Path emulator;

  // A build for tests has a folder of its own, from which nothing is installed. The project's root
  // is then a second path.
  struct ForTests {
    // What comes before the ordinary path in that.
    std::string alias_prefix;
    // Makes the second path lead to this folder of the board, for as long as the result lives.
    std::function<absl::StatusOr<std::unique_ptr<RemoteSession>>(const Path&)> link_on_board;
  };
  std::optional<ForTests> for_tests;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_BUILD_REQUEST_H_
