#include "tests/support/separate_board.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"

namespace jdbg::test {

void SeparateBoard::SetUp() {
  std::filesystem::permissions(Write("far/login_env", "").parent_path(),
                               std::filesystem::perms::all);
  const bool is_root = geteuid() == 0;
  const Path enter = WriteScript(
      "enter",
      absl::StrCat(
          "exec unshare --mount ", is_root ? "" : "--map-root-user ", "sh -c 'mount --bind ",
          At("far").string(), " /tmp && cd /tmp && exec ",
          is_root ? "setpriv --reuid=${AS:-65534} --regid=${AS:-65534} --clear-groups " : "",
          "env -i HOME=/tmp PATH=/usr/bin:/bin JDBG_BOARD_ROOT=/tmp/root $(cat login_env) \"$@\"' "
          "sh \"$@\""));
  ASSERT_THAT(
      Jdbg({"target", "add", "far", "--via", enter, "--no-root", "--agent-home", "/tmp/agent"}),
      ExitsWith(0));
}

Command SeparateBoard::BoardCommand(const std::string& line, bool as_root) const {
  Command command{.arguments = {At("enter"), "sh", "-c", line}, .environment = environment_};
  if (as_root) (*command.environment)["AS"] = "0";
  return command;
}

void SeparateBoard::TearDown() {
  EXPECT_THAT(RunCommand(BoardCommand("agent/bin/jdbg-agent stop --home /tmp/agent")),
              ExitsWith(0));
  // It is another user's, so the workspace could not ask it to stop.
  EXPECT_OK(RemoveTree(At("far/agent/run")));
}

}  // namespace jdbg::test
