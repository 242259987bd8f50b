#include "client/deploy/program.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

using Matches = std::vector<v1::DeployedProgram>;

BoardProgram ToBoardProgram(const v1::DeployedProgram& deployed) {
  return {Path(deployed.folder()) / deployed.entry().path(), deployed.folder()};
}

bool IsBuilt(const std::string& origin) {
  return *Path(origin).begin() == std::string(kBuildOrigin);
}

// Drops the matches that are not preferred, unless that would leave none.
template <typename Predicate>
void Prefer(Matches& matches, const Predicate& is_preferred) {
  if (std::any_of(matches.begin(), matches.end(), is_preferred)) {
    std::erase_if(matches, std::not_fn(is_preferred));
  }
}

absl::StatusOr<BoardProgram> SendHostFile(AgentClient& agent, const std::string& file,
                                          const DeployOptions& deploy) {
  if (!IsExecutableFile(file)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", file, "' is not executable\nName the built program, or mend it with chmod +x."));
  }
  ASSIGN_OR_RETURN(const std::vector<Root> roots, RootsOfPaths({file}));
  ASSIGN_OR_RETURN(const v1::DeployReport report, Deploy(agent, roots, deploy));
  return BoardProgram{Path(report.folder()) / roots.front().destination, report.folder()};
}

absl::Status NotFound(const std::string& program, const std::string& target,
                      const v1::FindProgramResponse& found) {
  std::set<std::string> others;
  for (const v1::DeployedProgram& other : found.others()) others.insert(other.entry().path());
  return absl::NotFoundError(
      absl::StrCat("there is no program '", program, "': it is not deployed on '", target,
                   "' and is no file here\n",
                   others.empty() ? "" : "Deployed there: " + absl::StrJoin(others, ", ") + ". ",
                   "Run `jdbg deploy` first, or name a program on the board as :/its/path."));
}

absl::Status Ambiguous(const std::string& program, const Matches& matches) {
  std::string message = absl::StrCat("several deployed programs are called '", program,
                                     "'\nRun jdbg in its project's folder, or name one of:");
  for (const v1::DeployedProgram& match : matches) {
    absl::StrAppend(&message, "\n  :", ToBoardProgram(match).path.string());
  }
  return absl::InvalidArgumentError(message);
}

}  // namespace

std::optional<Path> AsBoardPath(const std::string& text) {
  return absl::StartsWith(text, ":/") ? std::optional<Path>(text.substr(1)) : std::nullopt;
}

Path BoardHome(const AgentClient& agent) {
  return Path("/") / ValueOf(agent.login_environment(), "HOME");
}

absl::StatusOr<BoardProgram> ResolveProgram(AgentClient& agent, const std::string& program,
                                            const DeployOptions& deploy) {
  if (const std::optional<Path> path = AsBoardPath(program)) {
    return BoardProgram{*path, BoardHome(agent)};
  }
  // No deployed name looks like this, so the board need not be asked.
  if (!IsPlainRelativePath(program) && IsFile(program)) return SendHostFile(agent, program, deploy);
  ASSIGN_OR_RETURN(const v1::FindProgramResponse found, agent.FindProgram(program));
  Matches matches(found.matches().begin(), found.matches().end());
  const auto is_ours = [&](const v1::DeployedProgram& match) {
    return match.deploy() == deploy.name;
  };
  const auto is_built_by_us = [&](const v1::DeployedProgram& match) {
    return is_ours(match) && IsBuilt(match.entry().origin());
  };
  Prefer(matches, is_ours);
  Prefer(matches, is_built_by_us);
  if (IsFile(program) && (matches.empty() || !is_built_by_us(matches.front()))) {
    return SendHostFile(agent, program, deploy);
  }
  if (matches.empty()) return NotFound(program, agent.target().name(), found);
  if (matches.size() > 1) return Ambiguous(program, matches);
  return ToBoardProgram(matches.front());
}

}  // namespace jdbg
