#ifndef JDBG_CLIENT_FRONTENDS_CLI_CONTEXT_H_
#define JDBG_CLIENT_FRONTENDS_CLI_CONTEXT_H_

#include <google/protobuf/message.h>

#include <memory>
#include <optional>
#include <string>

#include "client/frontends/cli/arguments.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/faults/fault_input.h"
#include "client/lib/project/project.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/target_store.h"

namespace jdbg::cli {

// What every command starts from: its arguments, the user's state and the project.
struct Context {
  static absl::StatusOr<Context> Create(Arguments arguments);

  TargetStore targets() const { return TargetStore(home); }
  std::string ChosenTarget() const;
  absl::StatusOr<Transport> Reach(const std::string& target) const;
  absl::StatusOr<std::unique_ptr<AgentClient>> Connect(const std::string& target) const;

  ProgressCallback progress() const;
  // The deploy has the project's name. Outside any project, that is "default".
  absl::StatusOr<DeployOptions> deploy() const;

  // `name` is a file here, or :/a/path on the chosen target.
  absl::StatusOr<faults::FaultInput> OpenFaultInput(const std::string& name) const;
  absl::StatusOr<v1::Explanation> Explain(const faults::FaultInput& input) const;

  // With --json, prints `report` and returns true.
  bool PrintJson(const google::protobuf::Message& report) const;

  Arguments arguments;
  Path home;
  std::optional<Project> project;
  // The flags, on top of the launch that PROGRAM names, on top of the project's settings.
  LaunchSettings launch;
  uint64_t symbols_cap = SymbolStore::kDefaultCapBytes;
  // Those of the flags, then of jdbg.toml, then the project or the working folder.
  std::vector<Path> source_roots;
  // Instead of a bar on the terminal.
  ProgressCallback on_progress;
};

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_CONTEXT_H_
