#ifndef JDBG_TESTS_SUPPORT_SERVICED_BOARD_H_
#define JDBG_TESTS_SUPPORT_SERVICED_BOARD_H_

#include <optional>

#include "tests/support/made_up_board.h"
#include "tests/support/workspace.h"

namespace jdbg::test {

// A test whose target `local` is a made-up board, with the real root service.
class ServicedBoard : public Workspace {
 protected:
  // Also starts the service.
  void Boot(const std::string& generation);
  void StartService();
  // A debugger that calls itself cuda-gdb 10.2, and runs `script` before it becomes plain gdb.
  void AddCudaGdb(const std::string& script = "");

  const MadeUpBoard board_{board_root()};
  std::map<std::string, std::string> before_;
  std::optional<Subprocess> service_;
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_SERVICED_BOARD_H_
