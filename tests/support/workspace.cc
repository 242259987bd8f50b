#include "tests/support/workspace.h"

#include <fcntl.h>

#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace jdbg::test {
namespace {

using ::testing::Field;
using ::testing::Matcher;

// The process's state, its parent, and so on.
std::istringstream ProcessFields(pid_t pid) {
  const std::string stat = ReadFile(absl::StrCat("/proc/", pid, "/stat")).value_or("");
  return std::istringstream(stat.substr(stat.rfind(')') + 1));
}

// An agent may still be removing folders.
void FindAgentHomes(const Path& folder, std::vector<Path>& homes) {
  for (const Path& path : ListFolder(folder)) {
    if (path.filename() == "serving.lock") homes.push_back(folder.parent_path().parent_path());
    if (S_ISDIR(Lstat(path).st_mode)) FindAgentHomes(path, homes);
  }
}

bool HasOneErrorWithNextStep(const std::string& errors) {
  const std::vector<std::string> parts = absl::StrSplit(errors, "jdbg: error: ");
  return parts.size() == 2 && parts.back().find("\n  ") != std::string::npos;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Result& result) {
  return out << "exit code " << result.code << "\n--- output\n"
             << result.out.substr(0, 5000) << "--- errors\n"
             << result.err;
}

Matcher<Result> ExitsWith(int code, const Matcher<std::string>& out) {
  return AllOf(Field("code", &Result::code, code), Field("out", &Result::out, out));
}

Matcher<Result> FailsWith(const Words& parts) {
  std::vector<Matcher<std::string>> errors = {::testing::Truly(HasOneErrorWithNextStep)};
  for (const std::string& part : parts) errors.emplace_back(HasSubstr(part));
  return AllOf(ExitsWith(125, ""), Field("err", &Result::err, ::testing::AllOfArray(errors)));
}

bool IsAlive(pid_t pid) {
  char state = 'Z';
  ProcessFields(pid) >> state;
  return state != 'Z';
}

pid_t ParentOf(pid_t pid) {
  char state = 0;
  pid_t parent = 0;
  ProcessFields(pid) >> state >> parent;
  if (parent <= 1) throw std::runtime_error("the process has no parent of ours");
  return parent;
}

Workspace::Workspace() : environment_(CurrentEnvironment()) {
  for (const char* name : {"JDBG_TARGET", "NO_COLOR", "SSH_AUTH_SOCK", "EDITRC", "JDBG_HOLDER",
                           "JDBG_NVDISASM", "GITHUB_ACTIONS", "GITHUB_WORKSPACE", "CI_PROJECT_DIR",
                           "CI", "CI_JOB_ID", "GITHUB_RUN_ID", "BUILDKITE_JOB_ID", "BUILD_TAG"})
    environment_.erase(name);
  environment_["JDBG_HOME"] = home();
  environment_["JDBG_BOARD_ROOT"] = board_root();
  environment_["TERM"] = "xterm";
  environment_["PATH"] = BuildPath("bin").string() + ":" + environment_["PATH"];
  EXPECT_OK(MakeFolders(folder_));
}

Workspace::~Workspace() {
  std::vector<Path> homes;
  FindAgentHomes(At(""), homes);
  for (const Path& agent_home : homes) {
    EXPECT_THAT(
        RunCommand({.arguments = {BuildPath("bin/jdbg-agent"), "stop", "--home", agent_home}}),
        ExitsWith(0));
  }
}

Command Workspace::JdbgCommand(const Words& arguments) const {
  Command command{.arguments = arguments, .environment = environment_, .folder = folder_};
  command.arguments.insert(command.arguments.begin(), BuildPath("bin/jdbg"));
  return command;
}

Result Workspace::RunCommand(Command command, const std::string& input) const {
  const Fd input_file = OpenFile(Write("input", input), O_RDONLY).value();
  command.fds = {input_file.get()};
  command.isolation = Isolation::kSession;
  const CommandResult result = RunAndCapture(command, absl::Minutes(4)).value();
  return {result.exit.ShellCode(), result.output, result.errors};
}

Result Workspace::Shell(const std::string& line) const {
  return RunCommand({.arguments = {"bash", "-o", "pipefail", "-c", line},
                     .environment = environment_,
                     .folder = folder_});
}

Result Workspace::Batch(Words arguments, const Words& commands, const std::string& input) const {
  Words options = {"debug", "--batch"};
  for (const std::string& command : commands) options.insert(options.end(), {"--ex", command});
  arguments.insert(arguments.begin(), options.begin(), options.end());
  return Jdbg(arguments, input);
}

void Workspace::UseProject(const char* source) {
  folder_ = At(Path(source).filename());
  EXPECT_THAT(RunCommand({.arguments = {"cp", "-a", SourcePath(source), folder_}}), ExitsWith(0));
  // A developer may have tried it where it is.
  EXPECT_OK(RemoveTree(folder_ / ".jdbg"));
}

void Workspace::RemoveDeploys() const {
  // The agent goes on tidying after a deploy has returned.
  EXPECT_THAT(
      Shell(R"(jdbg-agent stop --home "$JDBG_HOME/local" && rm -rf "$JDBG_HOME/local/deploys")"),
      ExitsWith(0));
}

void Workspace::AddOldBoard() const {
  ASSERT_THAT(Shell("cp -a " + CachePath("old-root").string() + " ../old && cd ../old && " +
                    "mkdir proc dev tmp && for tool in $(bin/busybox --list); do " +
                    "[ -e bin/$tool ] || ln -s busybox bin/$tool; done"),
              ExitsWith(0));
  const Path via = WriteScript(
      "via",
      "[ $(id -u) = 0 ] || as_root=--map-root-user\n"
      "exec unshare $as_root --mount sh -c 'cd \"$0\" && mount --rbind /proc proc && "
      "mount --rbind /dev dev && exec env -i PATH=/bin HOME=/ /usr/sbin/chroot . \"$@\"' " +
          At("old").string() + " \"$@\"");
  ASSERT_THAT(Jdbg({"target", "add", "old", "--no-root", "--agent-home", "/agent", "--via", via}),
              Prints(HasSubstr("aarch64")));
}

void Workspace::PretendGpu(const std::string& compute_capability) {
  environment_["PATH"] = At("bin").string() + ":" + environment_["PATH"];
  WriteScript("bin/nvidia-smi", "echo '" + compute_capability + ", Made up'");
}

std::string Workspace::UnpackDump(const std::string& name) const {
  std::string file = name + ".nvcudmp";
  EXPECT_THAT(RunCommand({.arguments = {"tar", "-xf", SourcePath("tests/data/faults/cores.tar.xz"),
                                        "--no-same-owner", "--strip-components=1", "cores/" + file},
                          .folder = folder_}),
              ExitsWith(0));
  return file;
}

}  // namespace jdbg::test
