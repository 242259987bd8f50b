#ifndef JDBG_CLIENT_OPS_WORKSPACE_H_
#define JDBG_CLIENT_OPS_WORKSPACE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/lib/job/job.h"
#include "client/lib/project/project.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/target_store.h"
#include "client/lib/target/transport.h"

namespace jdbg::ops {

// What a front end gives each operation beside its request.
struct Caller {
  // Where the project is looked for, and relative paths begin. Empty for the working folder.
  Path folder;
  // For a request that names none.
  std::string target;
  Job job;
};

// What an operation starts from: the user's state, and the project with its jdbg.toml as it is now.
struct Workspace {
  static absl::StatusOr<Workspace> Open(const Caller& caller, const std::string& target = "",
                                        const std::vector<std::string>& source_roots = {});

  // A path of the user's. An empty one stays empty.
  Path Resolve(const std::string& path) const { return path.empty() ? Path() : folder / path; }
  Path absolute_folder() const;

  TargetStore targets() const { return TargetStore(home); }
  std::string ChosenTarget() const;
  // For a command that takes several, with commas between them.
  std::vector<std::string> ChosenTargets() const;

  // The bundles on this machine.
  static constexpr uint64_t kCrashesQuotaBytes = uint64_t{2} << 30;
  Path crashes() const { return home / "crashes"; }
  absl::StatusOr<Transport> Reach(const std::string& target) const;
  absl::StatusOr<std::unique_ptr<AgentClient>> Connect(const std::string& target) const;
  absl::StatusOr<std::unique_ptr<AgentClient>> Connect() const { return Connect(ChosenTarget()); }
  // See AgentClient.
  absl::StatusOr<std::unique_ptr<AgentClient>> ConnectToAnyVersion() const;

  Path folder;
  Job job;
  // Empty unless the request or the caller has named one.
  std::string named_target;
  Path home;
  std::optional<Project> project;
  uint64_t symbols_cap = SymbolStore::kDefaultCapBytes;
  // Those of the request, then of jdbg.toml, then the project or the folder.
  std::vector<Path> source_roots;
};

// For a field that has a fixed set of values, or is empty.
absl::Status CheckChoice(const char* what, const std::string& value,
                         const std::vector<std::string>& choices);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_WORKSPACE_H_
