#include "client/ops/doctor/self_test.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/shell.h"
#include "base/temp_folder.h"
#include "client/lib/build/platform.h"
#include "client/lib/run/runner.h"
#include "proto/findings.h"

namespace jdbg::doctor {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kSelfTestSource =
#include "client/ops/doctor/self_test.cu.inc"
    ;
constexpr const char* kBoardFiles =
#include "client/ops/doctor/board_files.sh.inc"
    ;
constexpr const char* kProject = "jdbg-self-test";
// For a build on a Nano.
constexpr absl::Duration kCommandTimeout = absl::Minutes(10);

// A command, and what it must do.
struct Trial {
  const char* check;
  const char* claim;
  Words command;
  int code = 0;
  // An expression for its output and errors.
  std::string pattern;
};

class SelfTest {
 public:
  SelfTest(const Transport& target, const std::map<std::string, std::string>& flags,
           const Report& report)
      : target_(target), flags_(flags), report_(report) {}

  absl::Status Run() {
    ASSIGN_OR_RETURN(const auto agent, AgentClient::Connect(target_));
    ASSIGN_OR_RETURN(const Platform platform, Platform::Of(*agent));
    ASSIGN_OR_RETURN(const TempFolder work,
                     TempFolder::Create(std::filesystem::temp_directory_path()));
    folder_ = work.path() / kProject;
    RETURN_IF_ERROR(WriteProject(platform.sm != 0));
    Jdbg("status", {"board", "status"});
    transcripts_.push_back({"the board's files", ReadBoardFiles("all")});
    const std::string before = ReadBoardFiles("settings");

    const bool built_there =
        Try({"build there", "the board builds a CMake project", {"deploy", "--build-on", "board"}});
    const bool built_here = Try(
        {"build here", "a build on this machine passes the board's preflight check", {"deploy"}});
    if (built_there || built_here) TryPrograms(platform.sm != 0, built_here);
    if (platform.is_jetson) TrySettings();

    const std::string after = ReadBoardFiles("settings");
    if (after != before) transcripts_.push_back({"the board's settings afterwards", after});
    report_(after == before
                ? Passed("given back", "its clocks and power mode are restored")
                : Failed("given back", "a clock or the power mode was not restored",
                         "Unless heat or another user did that, run `jdbg board restore`."));
    transcripts_.push_back({"the agent's log", ReadAgentLog()});
    return target_
        .RunScript(R"(cd "$1/deploys" 2>/dev/null || exit 0; rm -rf "$2" "$2-tests" ".$2.source")",
                   {target_.target().agent_home(), kProject})
        .status();
  }

  std::vector<Transcript> TakeTranscripts() { return std::move(transcripts_); }

 private:
  absl::Status WriteProject(bool has_gpu) const {
    const std::string source = has_gpu ? "self_test.cu" : "self_test.cc";
    RETURN_IF_ERROR(MakeFolders(folder_));
    RETURN_IF_ERROR(ReplaceFile(folder_ / source, kSelfTestSource));
    return ReplaceFile(
        folder_ / "CMakeLists.txt",
        absl::StrCat("cmake_minimum_required(VERSION 3.10)\nproject(self_test CXX",
                     has_gpu ? " CUDA" : "", ")\nadd_executable(self_test ", source,
                     ")\nenable_testing()\nadd_test(NAME sound COMMAND self_test)\n"));
  }

  std::string ReadBoardFiles(const char* which) const {
    // A script for a login shell must be one line, so this one goes by standard input.
    const Path script = folder_.parent_path() / "board_files.sh";
    ReplaceFile(script, kBoardFiles).IgnoreError();
    return target_.RunScript(R"(sh -s "$1")", {which}, script).value_or("");
  }

  std::string ReadAgentLog() const {
    constexpr const char* kScript =
        R"sh(cd "$1/run/$(uname -n)" && cat agent.log.1 agent.log serve.log 2>/dev/null | tail -n 1000)sh";
    return target_.RunScript(kScript, {target_.target().agent_home()}).value_or("");
  }

  void TryPrograms(bool has_gpu, bool can_build_here) {
    const auto run = [&](const char* mode, Words options = {}) {
      options.insert(options.begin(), {"run", "self_test", "--bundle", "bundle.jdbg"});
      options.insert(options.end(), {"--", mode});
      return options;
    };
    const auto debug = [&](const char* place, const char* function, const char* expression) {
      return Words{"debug",
                   "self_test",
                   "--batch",
                   "--debugger-on",
                   place,
                   "--ex",
                   absl::StrCat("break ", function),
                   "--ex",
                   "run",
                   "--ex",
                   "next",
                   "--ex",
                   absl::StrCat("print ", expression),
                   "--ex",
                   "delete",
                   "--ex",
                   "continue"};
    };
    Try({"run", "a sound program exits 0", run("sound")});
    Try({"CPU crash", "a crash gets its line", run("crash"), 139, "> .*// crash"});
    Try({"breakpoint", "a breakpoint in CPU code stops", debug("board", "main", "argc"), 0,
         R"(\$1 = 1\n)"});
    if (can_build_here) Try({"test suite", "a CTest suite passes", {"test"}, 0, "1 passed"});
    if (!has_gpu) return report_(Skipped("GPU fault", "there is no GPU"));
    Try({"kernel, on board", "cuda-gdb on the board steps in a kernel",
         debug("board", "fill", "blockDim.x"), 0, R"(\$1 = 96\n)"});
    Try({"kernel, from host", "cuda-gdb here does, through cuda-gdbserver",
         debug("host", "fill", "blockDim.x"), 0, R"(\$1 = 96\n)"});
    Try({"GPU fault", "a fault gets its line and thread", run("fault"), kExitGpuFault,
         R"((?s)> [^\n]*// fault.*thread \(77,0,0\))"});
    Try({"recorder", "a fault gets its launch's line and arguments", run("fault"), kExitGpuFault,
         R"((?s)> [^\n]*// launch.*400 bytes, allocated at self_test.cu)"});
    Try({"refused launch", "a launch that the driver refuses is reported", run("refused"),
         kExitGpuFault, R"((?s)Launch refused.*> [^\n]*// refused)"});
    Try({"GPU hang", "a timeout shows where the threads are", run("hang", {"--timeout", "10"}),
         kExitTimedOut, "(?s)96 in fill.*// hang"});
    Try({"sanitizer", "memcheck finds a stray store", run("stray", {"--sanitize", "memcheck"}),
         kExitGpuFault, "> .*// fault"});
  }

  void TrySettings() {
    const auto hold = [&](const char* check, const char* flag, const std::string& value) {
      Try({check,
           "it is set, read back and restored",
           {"board", "hold", flag, value, "--", std::filesystem::read_symlink("/proc/self/exe"),
            "board", "status"}});
    };
    hold("pinned clocks", "--clocks", "pin");
    hold("GPU watchdog", "--watchdog", "off");
    hold("rail gating", "--rail-gating", "off");
    if (flags_.contains("power_mode")) {
      hold("power mode", "--power-mode", flags_.at("power_mode"));
    } else {
      report_(Skipped("power mode", "none was named", "To try one: --power-mode NAME"));
    }
    if (ValueOf(flags_, "display") == "stop") {
      hold("desktop stop", "--display", "stop");
    } else {
      report_(Skipped("desktop stop", "it would close the desktop's windows",
                      "To allow that: --display stop"));
    }
  }

  // The exit code, and all that it printed.
  std::pair<int, std::string> Jdbg(const char* title, Words words) {
    const bool takes_lease = words.front() != "deploy" && words != Words{"board", "status"};
    if (takes_lease) {
      Words options = {"--wait", flags_.contains("wait") ? flags_.at("wait") : "0"};
      if (std::ranges::count(words, "--display") == 0) {
        options.insert(options.end(),
                       {"--display", ValueOf(flags_, "display") == "stop" ? "auto" : "keep"});
      }
      words.insert(std::ranges::find(words, "--"), options.begin(), options.end());
    }
    Command command{.arguments = words, .environment = CurrentEnvironment(), .folder = folder_};
    command.arguments.insert(command.arguments.begin(), "/proc/self/exe");
    (*command.environment)["JDBG_HOME"] = target_.jdbg_home();
    (*command.environment)["JDBG_TARGET"] = target_.target().name();
    command.environment->erase("GITHUB_ACTIONS");
    const absl::StatusOr<CommandResult> result =
        target_.job().CaptureTool(command, kCommandTimeout);
    const int code = result.ok() ? result->exit.ShellCode() : -1;
    const std::string printed =
        result.ok() ? result->errors + result->output : std::string(result.status().message());
    transcripts_.push_back({title, absl::StrCat("$ jdbg ", ShellJoin(words), "\n", printed,
                                                "[exit code ", code, "]\n")});
    return {code, printed};
  }

  // What jdbg refuses, with its reason, is a warning: the board or this machine lacks something.
  bool Try(const Trial& trial) {
    const auto [code, printed] = Jdbg(trial.check, trial.command);
    std::string reason;
    const bool is_right =
        code == trial.code && RE2::PartialMatch(printed, RE2(trial.pattern, RE2::Latin1));
    const bool is_setting = trial.command.front() == "board";
    if ((code == kExitFailed && RE2::PartialMatch(printed, "jdbg: error: (.*)", &reason)) ||
        (is_right && is_setting && RE2::PartialMatch(printed, "jdbg: warning: (.*)", &reason))) {
      report_(Warning(trial.check, "not confirmed: " + reason, ""));
    } else {
      report_(is_right ? Passed(trial.check, trial.claim)
                       : Failed(trial.check, absl::StrCat("not so: ", trial.claim),
                                "The report has what happened."));
    }
    return is_right;
  }

  const Transport& target_;
  const std::map<std::string, std::string>& flags_;
  const Report& report_;
  Path folder_;
  std::vector<Transcript> transcripts_;
};

}  // namespace

std::vector<Transcript> RunSelfTest(const Transport& target,
                                    const std::map<std::string, std::string>& flags,
                                    const Report& report) {
  SelfTest test(target, flags, report);
  if (const absl::Status status = test.Run(); !status.ok()) {
    report(Explained("self-test", v1::Finding::SEVERITY_ERROR, status.message()));
  }
  return test.TakeTranscripts();
}

}  // namespace jdbg::doctor
