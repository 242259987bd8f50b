#ifndef JDBG_TESTS_SUPPORT_WORKSPACE_H_
#define JDBG_TESTS_SUPPORT_WORKSPACE_H_

#include <ostream>
#include <string>
#include <vector>

#include "base/subprocess.h"
#include "tests/support/sandbox.h"
#include "tests/support/terminal.h"

namespace jdbg::test {

using Words = std::vector<std::string>;

struct Result {
  int code = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& out, const Result& result);

// Exit code 125, no result, and one error, which has each of `parts` and a next step.
::testing::Matcher<Result> FailsWith(const Words& parts);
::testing::Matcher<Result> ExitsWith(int code,
                                     const ::testing::Matcher<std::string>& out = ::testing::_);
inline ::testing::Matcher<Result> Prints(const ::testing::Matcher<std::string>& out) {
  return ExitsWith(0, out);
}

// A zombie does not count.
bool IsAlive(pid_t pid);
pid_t ParentOf(pid_t pid);

// A test that uses the real binaries, with a jdbg state and a working folder of its own.
class Workspace : public Sandbox {
 protected:
  Workspace();
  // Ends every agent that has its home in the sandbox.
  ~Workspace() override;

  Command JdbgCommand(const Words& arguments) const;
  Result RunCommand(Command command, const std::string& input = "") const;
  Result Jdbg(const Words& arguments, const std::string& input = "") const {
    return RunCommand(JdbgCommand(arguments), input);
  }
  // A shell line, in which `jdbg` is ours.
  Result Shell(const std::string& line) const;
  // jdbg debug ARGUMENTS --batch, with an --ex for each command.
  Result Batch(Words arguments, const Words& commands, const std::string& input = "") const;

  // Copies a project of the source tree, and makes that the working folder.
  void UseProject(const char* source);
  // Of the target `local`.
  void RemoveDeploys() const;
  // Adds the target `old`: Debian 11's ARM files in At("old") as a root, run by qemu-aarch64.
  void AddOldBoard() const;

  // Has nvidia-smi report a GPU, as in "8.7".
  void PretendGpu(const std::string& compute_capability);

  // Unpacks a recorded GPU dump into the working folder, and returns its name.
  std::string UnpackDump(const std::string& name) const;

  Path home() const { return At("state"); }
  // Where the target `local` has it.
  Path Deployed(const Path& path, const char* deploy = "default") const {
    return home() / "local/deploys" / deploy / "tree" / path;
  }
  // What agents here take for the board's root, so that no test meets this machine's own service.
  Path board_root() const { return At("board"); }

  Environment environment_;
  Path folder_ = At("work");
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_WORKSPACE_H_
