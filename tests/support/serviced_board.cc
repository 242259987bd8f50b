#include "tests/support/serviced_board.h"

#include "base/unix_socket.h"

namespace jdbg::test {

void ServicedBoard::Boot(const std::string& generation) {
  board_.Boot(GenerationNamed(generation));
  board_.Put("tmp/.keep", "");
  before_ = board_.State();
  StartService();
}

void ServicedBoard::StartService() {
  // One that has just been killed may still hold its lock.
  service_.reset();
  service_.emplace(Subprocess::Start({.arguments = {BuildPath("bin/jdbg-agent"), "board"},
                                      .environment = environment_})
                       .value());
  ASSERT_TRUE(
      Eventually([&] { return ConnectToSocket(board_root() / "run/jdbg/board.sock").ok(); }));
}

void ServicedBoard::AddCudaGdb(const std::string& script) {
  WriteScript("bin/cuda-gdb",
              "[ $1 != --version ] || exec echo 'NVIDIA (R) CUDA Debugger 10.2 release'\n" +
                  script + "\nexec gdb \"$@\"");
  environment_["PATH"] = At("bin").string() + ":" + environment_["PATH"];
}

}  // namespace jdbg::test
