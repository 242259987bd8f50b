#include "client/lib/run/setup_script.h"

#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/lib/deploy/program.h"
#include "client/lib/target/board_tool.h"

namespace jdbg {
namespace {

// A sourced script would take our arguments for its own, and its output must not mix with ours.
constexpr const char* kSourceEach = R"(jdbg_scripts=("$@"); set --
for jdbg_script in "${jdbg_scripts[@]}"; do . "$jdbg_script" </dev/null >&2 || exit; done
exec /usr/bin/env -0)";

bool IsTheShellsOwn(const std::string& name) {
  return name == "_" || name == "SHLVL" || name == "PWD" || name == "OLDPWD" ||
         !IsVariableName(name);
}

}  // namespace

absl::Status ApplySetupScripts(AgentClient& agent, const std::vector<std::string>& scripts,
                               Launch& launch) {
  if (scripts.empty()) return absl::OkStatus();
  Launch shell{.program = "bash",
               .arguments = {"-c", kSourceEach, "bash"},
               .variables = launch.variables,
               .folder = launch.folder};
  for (const std::string& script : scripts)
    shell.arguments.push_back(launch.folder / OnBoard(agent, script));
  std::string listing;
  ASSIGN_OR_RETURN(const ExitStatus exit,
                   RunBoardTool(agent, shell.Process(agent.login_environment()), &listing));
  if (!exit.ok() || listing.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the set-up script ", absl::StrJoin(scripts, " or "), " ", exit.Describe(),
        "\nGive its path on the board. bash must be able to source it: no `exit`, and no CRLF."));
  }
  for (const auto& [name, value] :
       ParseEnvironment(absl::StrSplit(listing, '\0', absl::SkipEmpty()))) {
    const auto before = agent.login_environment().find(name);
    const bool is_news = before == agent.login_environment().end() || before->second != value;
    if (!IsTheShellsOwn(name) && (is_news || launch.variables.contains(name))) {
      launch.variables[name] = value;
    }
  }
  return absl::OkStatus();
}

}  // namespace jdbg
