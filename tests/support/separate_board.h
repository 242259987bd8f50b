#ifndef JDBG_TESTS_SUPPORT_SEPARATE_BOARD_H_
#define JDBG_TESTS_SUPPORT_SEPARATE_BOARD_H_

#include "tests/support/workspace.h"

namespace jdbg::test {

// A test whose only target is this machine with another /tmp, so that it cannot see the project.
// Under root, its agent runs as `nobody`.
class SeparateBoard : public Workspace {
 protected:
  void SetUp() override;
  void TearDown() override;

  // A folder of the agent's `deploys`, as this test sees it.
  Path OnBoard(const Path& path) const { return At("far/agent/deploys") / path; }
  // A shell line in the board's /tmp, as root or as the agent's user.
  Command BoardCommand(const std::string& line, bool as_root = false) const;
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_SEPARATE_BOARD_H_
