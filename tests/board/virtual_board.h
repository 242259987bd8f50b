#ifndef JDBG_TESTS_BOARD_VIRTUAL_BOARD_H_
#define JDBG_TESTS_BOARD_VIRTUAL_BOARD_H_

#include "absl/strings/str_replace.h"
#include "tests/support/workspace.h"

namespace jdbg::test {

// A test that adds the virtual board as the target `arm`. CTest starts and stops the board.
class VirtualBoard : public Workspace {
 protected:
  VirtualBoard() {
    // Beside `board`: the same machine again, behind itself as a jump host.
    Write("ssh_config",
          "Host inner\n ProxyJump board\n Port 22\n" +
              absl::StrReplaceAll(Read(BuildPath("board/ssh_config")), {{"Host board", "Host *"}}));
  }

  ~VirtualBoard() override {
    Jdbg({"target", "remove", "arm", "--force"});
    // Each test is another checkout, and only the first of a name gets that name's folder.
    OnBoard("sudo rm -rf /home/*/.jdbg/agent/deploys");
    LogOut();
  }

  Words AddCommand(const std::string& address, Words more = {}) const {
    more.insert(more.begin(), {"target", "add", "arm", address, "-F", At("ssh_config")});
    return more;
  }

  // As the user `dev`, who has sudo. A login takes the board seconds, so the calls share one.
  Result OnBoard(const std::string& line) const { return Ssh({"board", line}); }
  // Ends the user's logins, and lets jdbg make no new one until RestoreLink.
  void CutLink(const std::string& user) const {
    Write("ssh_config", kNoRoute + Read("ssh_config"));
    ASSERT_THAT(OnBoard("sudo pkill -KILL -x sshd -u " + user), ExitsWith(0));
  }
  void RestoreLink() const {
    Write("ssh_config", absl::StrReplaceAll(Read("ssh_config"), {{kNoRoute, ""}}));
  }
  void LogOut() const { Ssh({"-O", "exit", "board"}); }

 private:
  static constexpr const char* kNoRoute = "ProxyCommand false\n";

  Result Ssh(Words words) const {
    words.insert(words.begin(), {"ssh", "-F", BuildPath("board/ssh_config"), "-oControlMaster=auto",
                                 "-oControlPath=./login", "-oControlPersist=10m"});
    return RunCommand({.arguments = words, .folder = At("")});
  }
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_BOARD_VIRTUAL_BOARD_H_
