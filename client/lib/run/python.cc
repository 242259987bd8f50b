#include "client/lib/run/python.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "client/lib/target/board_tool.h"

namespace jdbg {
namespace {

// Prints the interpreter and its options, each with a zero byte; or nothing, for a script that
// names another kind of program. It exits 1 with the name of one that it cannot find.
constexpr const char* kFindInterpreter = R"sh(script=$1 needs_binary=$3; set -f
case $2 in ?*) set -- "$2" ;; *)
  line=$(head -n 1 "$script" 2>/dev/null | tr -d '\r')
  case $line in '#!'*python*) set -- ${line#??} ;; '#!'*) exit ;; *) set -- python3 ;; esac
  case $1 in */env) shift; [ "$1" != -S ] || shift ;; esac
  case $1 in *python*) ;; *) exit ;; esac
esac
found=$1; [ ! -d "$1" ] || found=$1/bin/python
found=$(command -v "$found") && [ -x "$found" ] || { printf %s "$1"; exit 1; }
case $found in /*) ;; *) found=$PWD/$found ;; esac
[ -z "$needs_binary" ] || [ "$(head -c 2 "$found")" != '#!' ] ||
  found=$("$found" -c 'import sys; print(sys.executable)' </dev/null)
shift; printf '%s\0' "$found" "$@")sh";

}  // namespace

absl::Status ChooseInterpreter(AgentClient& agent, const std::string& wanted, bool needs_binary,
                               Launch& launch) {
  if (launch.program.empty()) return absl::OkStatus();
  const Launch shell{.program = "/bin/sh",
                     .arguments = {"-c", kFindInterpreter, "sh", launch.program, wanted,
                                   needs_binary ? "yes" : ""},
                     .variables = launch.variables,
                     .folder = launch.folder};
  std::string printed;
  ASSIGN_OR_RETURN(const ExitStatus exit,
                   RunBoardTool(agent, shell.Process(agent.login_environment()), &printed));
  if (!exit.ok()) {
    return absl::NotFoundError(absl::StrCat(
        "'", agent.target().name(), "' has no Python interpreter at '", Printable(printed),
        "'\nGive --python the board's path of an interpreter or a virtual environment."));
  }
  launch.interpreter = absl::StrSplit(printed, '\0', absl::SkipEmpty());
  return absl::OkStatus();
}

}  // namespace jdbg
