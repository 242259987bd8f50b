#ifndef JDBG_CLIENT_OPS_CRASHES_H_
#define JDBG_CLIENT_OPS_CRASHES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::ops {

// The chosen targets; or all, if there are several and none is chosen.
std::vector<std::string> BoardsToAsk(const Workspace& workspace);

// Fetches each record that is only on that board, and returns their number.
absl::StatusOr<int> SaveCrashes(const Workspace& workspace, const std::string& target);

// What this machine and those boards hold. One that cannot be reached is named in the report.
absl::StatusOr<v1::CrashReport> ListCrashes(const Workspace& workspace);

// Removes the groups that have these ids, here and on the boards; with none, all. Returns them.
absl::StatusOr<v1::CrashReport> RemoveCrashes(const Workspace& workspace,
                                              const std::vector<std::string>& ids);

// In place of an id.
inline constexpr const char* kLatestCrash = "latest";
bool IsCrashId(const std::string& text);
// The bundle of that record, which is fetched if need be. An empty id means the latest crash.
absl::StatusOr<Path> FetchCrash(const Workspace& workspace, const std::string& id);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_CRASHES_H_
