#include "client/frontends/gdb/drop_in.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/status.h"
#include "base/subprocess.h"

namespace jdbg::gdb {

absl::StatusOr<int> BecomeGdb(const std::vector<std::string>& arguments) {
  ASSIGN_OR_RETURN(auto sockets, MakeSocketPair());
  Command command{.arguments = {std::filesystem::read_symlink("/proc/self/exe"), kHelperCommand},
                  .fds = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}};
  command.fds.resize(kHelperSocket, kNullFd);
  command.fds.push_back(sockets.second.get());
  ASSIGN_OR_RETURN(Subprocess helper, Subprocess::Start(command));
  sockets.second.Close();

  // The debugger and its script, each ended by a zero byte.
  std::string greeting;
  while (std::ranges::count(greeting, '\0') < 2) {
    ASSIGN_OR_RETURN(const std::string more, ReadSome(sockets.first.get()));
    if (more.empty()) return helper.Wait().ShellCode();
    greeting += more;
  }
  std::vector<std::string> words = absl::StrSplit(greeting, '\0');
  words = {words[0], "-ix", words[1]};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  // cuda-gdb disassembles with the cuobjdump and nvdisasm that lie beside it.
  Environment environment = CurrentEnvironment();
  AppendToPath(Path(words[0]).parent_path(), "PATH", environment);
  setenv("PATH", environment["PATH"].c_str(), 1);
  dup2(sockets.first.get(), kHelperSocket);
  fcntl(kHelperSocket, F_SETFD, 0);
  std::signal(SIGPIPE, SIG_DFL);
  execv(pointers[0], pointers.data());
  return ErrnoError("start " + words[0]);
}

}  // namespace jdbg::gdb
