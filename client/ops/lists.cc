#include "client/ops/lists.h"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/target/link_errors.h"
#include "client/lib/target/target_store.h"

namespace jdbg::ops {
namespace {

using Summary = v1::SessionSummary;

constexpr int kMaxCandidatesShown = 10;

}  // namespace

absl::StatusOr<v1::TargetListReport> ListTargets(const Caller& caller) {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::Open(caller));
  std::vector<std::string> names = workspace.targets().Names();
  names.emplace_back(kLocalTarget);
  v1::TargetListReport report;
  for (const std::string& name : names) {
    const absl::StatusOr<v1::Target> target = workspace.targets().Load(name);
    if (!target.ok()) {
      workspace.job.Warn(target.status().message());
      continue;
    }
    *report.add_targets() = SummarizeTarget(workspace, *target);
  }
  return report;
}

v1::TargetSummary SummarizeTarget(const Workspace& workspace, const v1::Target& target) {
  v1::TargetSummary summary;
  summary.set_name(target.name());
  summary.set_address(DescribeAddress(target));
  summary.set_architecture(target.architecture());
  summary.set_selected(target.name() == workspace.ChosenTarget());
  return summary;
}

absl::StatusOr<v1::ProcessListReport> ListProcesses(const Caller& caller,
                                                    const v1::TargetChoice& choice) {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::Open(caller, choice.target()));
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(const v1::ListProcessesResponse all, agent->ListProcesses({}));
  v1::ProcessListReport report;
  *report.mutable_processes() = all.processes();
  return report;
}

absl::StatusOr<v1::RunningProcess> FindProcess(AgentClient& agent, const std::string& wanted) {
  v1::ListProcessesRequest request;
  if (uint32_t pid = 0; absl::SimpleAtoi(wanted, &pid)) {
    request.set_pid(pid);
  } else if (wanted.ends_with(".service")) {
    request.set_unit(Printable(wanted));
  } else {
    request.set_name(wanted);
  }
  ASSIGN_OR_RETURN(const v1::ListProcessesResponse found, agent.ListProcesses(request));
  if (found.processes_size() == 1) return found.processes(0);
  const std::string& target = agent.target().name();
  if (found.processes().empty()) {
    return absl::NotFoundError(
        absl::StrCat("no process '", wanted, "' runs on '", target,
                     "'\nSee `jdbg ps`. Give a pid, a program's name, or a unit as NAME.service."));
  }
  std::string message = absl::StrCat(found.processes_size(), " processes on '", target,
                                     "' are called '", wanted, "'\nGive the pid of one:");
  for (int i = 0; i < std::min(found.processes_size(), kMaxCandidatesShown); ++i) {
    absl::StrAppend(&message, "\n  ", found.processes(i).pid(), "  ", found.processes(i).command());
  }
  return absl::InvalidArgumentError(Printable(message));
}

// Those with no purpose are jdbg's own errands.
absl::StatusOr<std::vector<Summary>> ListKeptSessions(AgentClient& agent) {
  ASSIGN_OR_RETURN(const v1::ListSessionsResponse list, agent.ListSessions());
  std::vector<Summary> sessions(list.sessions().begin(), list.sessions().end());
  std::erase_if(sessions, [](const Summary& session) { return session.purpose().empty(); });
  std::ranges::stable_sort(sessions, std::greater(), &Summary::age_seconds);
  return sessions;
}

absl::StatusOr<Summary> FindKeptSession(AgentClient& agent, const std::string& id) {
  ASSIGN_OR_RETURN(std::vector<Summary> sessions, ListKeptSessions(agent));
  std::erase_if(sessions, [&](const Summary& session) { return !session.id().starts_with(id); });
  if (sessions.size() == 1) return sessions.front();
  if (sessions.empty() && id.empty()) {
    return absl::NotFoundError(
        absl::StrCat("'", agent.target().name(),
                     "' has no session of yours\nOne that loses its client "
                     "ends after its --grace time. A restart of the board or its agent ends all."));
  }
  const std::string message =
      absl::StrCat("'", agent.target().name(), "' has ", Count(sessions.size(), "session"),
                   id.empty() ? "" : " whose id begins with " + id,
                   "\nGive one of the ids that `jdbg session list` shows.");
  return sessions.empty() ? absl::NotFoundError(message) : absl::InvalidArgumentError(message);
}

}  // namespace jdbg::ops
