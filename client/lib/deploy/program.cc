#include "client/lib/deploy/program.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/lib/deploy/python_imports.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

using Matches = std::vector<v1::DeployedProgram>;

v1::BuildPin MakePin(const std::string& deploy, uint64_t build, const std::string& program) {
  v1::BuildPin pin;
  pin.set_deploy(deploy);
  pin.set_build(build);
  pin.set_program(program);
  return pin;
}

BoardProgram ToBoardProgram(const v1::DeployedProgram& deployed) {
  return {Path(deployed.folder()) / deployed.entry().path(), deployed.folder(),
          MakePin(deployed.deploy(), deployed.build(), deployed.entry().path()), deployed};
}

v1::FindProgramRequest MakeSearch(const std::string& program, const DeployOptions& deploy) {
  v1::FindProgramRequest request;
  request.set_name(program);
  *request.mutable_checkout() = deploy.checkout;
  request.add_deploys(deploy.name);
  if (!deploy.tests_name.empty()) request.add_deploys(deploy.tests_name);
  return request;
}

// Drops the matches that are not preferred, unless that would leave none.
template <typename Predicate>
void Prefer(Matches& matches, const Predicate& is_preferred) {
  if (std::any_of(matches.begin(), matches.end(), is_preferred)) {
    std::erase_if(matches, std::not_fn(is_preferred));
  }
}

absl::StatusOr<BoardProgram> SendHostFile(AgentClient& agent, const std::string& file,
                                          DeployOptions deploy) {
  const Path path = deploy.working_folder / file;
  if (path.extension() != ".py" && !IsExecutableFile(path)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", file, "' is not executable\nName the built program. A script needs chmod +x."));
  }
  ASSIGN_OR_RETURN(std::vector<Root> roots, RootsOfPaths({path}));
  if (IsPythonScript(path)) RETURN_IF_ERROR(AddImports(path, roots));
  deploy.will_run = true;
  deploy.provenance.set_is_for_one_run(true);
  ASSIGN_OR_RETURN(const v1::DeployReport report, Deploy(agent, roots, deploy));
  return BoardProgram{Path(report.folder()) / roots.front().destination, report.folder(),
                      MakePin(Path(report.folder()).parent_path().filename(), report.build(),
                              roots.front().destination)};
}

absl::Status NotFound(const std::string& program, const std::string& target,
                      const v1::FindProgramResponse& found, bool is_in_project) {
  if (!found.matches().empty()) {
    return absl::NotFoundError(
        absl::StrCat("this project has not deployed a program '", program, "' on '", target,
                     "'\nRun `jdbg deploy` first. Another deploy has one, which you can name as :",
                     ToBoardProgram(found.matches(0)).path.string()));
  }
  std::set<std::string> others;
  for (const v1::DeployedProgram& other : found.others()) {
    if (other.is_own() || !is_in_project) others.insert(other.entry().path());
  }
  return absl::NotFoundError(
      absl::StrCat("there is no program '", program, "': it is not deployed on '", target,
                   "' and is not a file on this machine\n",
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

bool IsBuiltOrigin(const std::string& origin) {
  return *Path(origin).begin() == std::string(kBuildOrigin);
}

std::optional<Path> AsBoardPath(const std::string& text) {
  return text.starts_with(":/") || text.starts_with(":~/") || text == ":~"
             ? std::optional<Path>(text.substr(1))
             : std::nullopt;
}

Path BoardHome(const AgentClient& agent) {
  return Path("/") / ValueOf(agent.login_environment(), "HOME");
}

Path OnBoard(const AgentClient& agent, const std::string& path) {
  const std::string plain = AsBoardPath(path).value_or(path);
  if (plain == "~") return BoardHome(agent);
  return plain.starts_with("~/") ? BoardHome(agent) / Path(plain.substr(1)).relative_path()
                                 : Path(plain);
}

absl::StatusOr<BoardProgram> ResolveProgram(AgentClient& agent, const std::string& program,
                                            const DeployOptions& deploy) {
  if (AsBoardPath(program)) return BoardProgram{OnBoard(agent, program), BoardHome(agent)};
  // No deployed name looks like this, so the board need not be asked.
  if (!IsPlainRelativePath(program) && IsFile(deploy.working_folder / program))
    return SendHostFile(agent, program, deploy);
  ASSIGN_OR_RETURN(const v1::FindProgramResponse found,
                   agent.FindProgram(MakeSearch(program, deploy)));
  Matches matches(found.matches().begin(), found.matches().end());
  const bool is_in_project = !deploy.project_root.empty();
  if (is_in_project) std::erase_if(matches, std::not_fn(&v1::DeployedProgram::is_own));
  const auto is_built_by_us = [&](const v1::DeployedProgram& match) {
    return match.is_own() && match.purpose() == v1::Manifest::PURPOSE_PROGRAMS &&
           IsBuiltOrigin(match.entry().origin());
  };
  Prefer(matches, is_built_by_us);
  if (IsFile(deploy.working_folder / program) &&
      (matches.empty() || !is_built_by_us(matches.front()))) {
    return SendHostFile(agent, program, deploy);
  }
  if (matches.empty()) return NotFound(program, agent.target().name(), found, is_in_project);
  if (matches.size() > 1) return Ambiguous(program, matches);
  return ToBoardProgram(matches.front());
}

absl::StatusOr<BoardProgram> FindInBuild(AgentClient& agent, const std::string& program,
                                         const DeployOptions& deploy, uint64_t build) {
  v1::FindProgramRequest request = MakeSearch(program, deploy);
  request.set_build(build);
  ASSIGN_OR_RETURN(const v1::FindProgramResponse found, agent.FindProgram(request));
  Matches matches(found.matches().begin(), found.matches().end());
  Prefer(matches,
         [](const v1::DeployedProgram& match) { return IsBuiltOrigin(match.entry().origin()); });
  if (matches.empty())
    return NotFound(program, agent.target().name(), found, /*is_in_project=*/true);
  if (matches.size() > 1) return Ambiguous(program, matches);
  return ToBoardProgram(matches.front());
}

}  // namespace jdbg
