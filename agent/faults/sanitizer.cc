#include "agent/faults/sanitizer.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/probe/tool_memory.h"
#include "base/clock.h"
#include "base/cuda_toolkits.h"
#include "base/text.h"
#include "recorder/format.h"

namespace jdbg::agent {
namespace {

constexpr size_t kMaxSanitizerLogBytes = size_t{2} << 20;
constexpr size_t kInitcheckReports = 200;
constexpr int kShellCodeOfSignals = 128;

// Writes the program's exit code to the file $0, and preloads the library $1 after the sanitizer's.
// The trap lets the shell outlive a signal to the whole group; the redirections keep its own words
// out of the output.
constexpr const char* kWitness =
    R"([ -z "$1" ] || export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$1"; shift; )"
    R"(trap : INT QUIT TERM USR1 USR2; exec 9>&2 2>/dev/null; )"
    R"(/bin/sh -c 'exec "$@" 2>&9 9>&-' "$0" "$@"; echo $? >>"$0")";

}  // namespace

absl::StatusOr<std::vector<std::string>> FindSanitizer(const System& system,
                                                       const Environment& environment,
                                                       const v1::StartSession::Catch& wanted) {
  const std::string& tool = wanted.sanitizer();
  const auto& own = wanted.sanitizer_options();
  for (const char* name : {"compute-sanitizer", "cuda-memcheck"}) {
    for (const Path& path : FindCudaTools(name, ValueOf(environment, "PATH"), system.root())) {
      const absl::StatusOr<CommandResult> help = AskOnce({path, "--help"}, environment);
      if (!help.ok() || !absl::StrContains(help->output, tool)) continue;
      std::vector<std::string> words = {path, "--tool", tool};
      const auto add = [&](const std::string& option, const std::string& value) {
        const auto is_same = [&](const std::string& word) { return word.starts_with(option); };
        if (absl::StrContains(help->output, option) && std::ranges::none_of(own, is_same))
          words.insert(words.end(), {option, value});
      };
      // The usual limit of 100 would be used up by the threads of the first bad line. But
      // initcheck takes 40 ms for each, and one unset buffer gives it a million.
      add("--print-limit", tool == "initcheck" ? absl::StrCat(kInitcheckReports) : "2000");
      add("--strip-paths", "no");
      add("--target-processes", "all");
      // Else an overrun lands in the next allocation. It is a row of a 4K image of floats, twice.
      if (tool == "memcheck") add("--padding", "32768");
      words.insert(words.end(), own.begin(), own.end());
      return words;
    }
  }
  return absl::NotFoundError(absl::StrCat(
      "there is no compute-sanitizer or cuda-memcheck that has ", Printable(tool),
      "\nInstall the package cuda-sanitizer-VERSION there, or cuda-memcheck-10-2 on JetPack 4."));
}

absl::Status SanitizedRun::Wrap(std::vector<std::string> sanitizer, const Path& recorder,
                                Command& command) {
  const auto limit = std::ranges::find(sanitizer, "--print-limit");
  has_initcheck_limit_ = std::ranges::count(sanitizer, "initcheck") > 0 &&
                         sanitizer.end() - limit > 1 && limit[1] == absl::StrCat(kInitcheckReports);
  // The shell would pass this off as the program's own failure.
  const std::string& program = command.arguments.front();
  if (absl::StrContains(program, '/')
          ? !IsExecutableFile(command.folder / program)
          : !FindExecutable(program,
                            ValueOf(command.environment.value_or(Environment()), "PATH"))) {
    return absl::NotFoundError("there is no program " + program + "\nCheck its path and mode.");
  }
  const std::string log = absl::StrReplaceAll((folder_ / "log").string(), {{"%", "%%"}});
  sanitizer.insert(sanitizer.end(),
                   {"--log-file", log, "/bin/sh", "-c", kWitness, folder_ / "outcome", recorder});
  if (command.environment) (*command.environment)[recorder::kSanitizedVariable] = "1";
  command.arguments.insert(command.arguments.begin(), sanitizer.begin(), sanitizer.end());
  return absl::OkStatus();
}

bool SanitizedRun::IsPastItsLimit() {
  // The last may still be in the sanitizer's buffer.
  constexpr size_t kUnwritten = 20;
  const off_t size = Lstat(folder_ / "log").st_size;
  if (has_initcheck_limit_ && std::exchange(log_size_, size) != size) {
    const std::vector<std::string> parts =
        absl::StrSplit(ReadFile(folder_ / "log").value_or(""), "========= Uninitialized");
    if (parts.size() > kInitcheckReports - kUnwritten) end_ = MonotonicNow() + absl::Seconds(5);
  }
  return was_ended_ = MonotonicNow() > end_;
}

void SanitizedRun::Finish(v1::Exit& exit, v1::Evidence& evidence) const {
  const Fd log = OpenFile(folder_ / "log", O_RDONLY).value_or(Fd());
  evidence.set_sanitizer_log(ReadUpTo(log.get(), kMaxSanitizerLogBytes).value_or(""));
  if (was_ended_) {
    evidence.add_notes(absl::StrCat("initcheck was ended after ", kInitcheckReports,
                                    " reports. Fix these, and run it again."));
    return exit.set_code(1);
  }
  std::istringstream outcome(ReadFile(folder_ / "outcome").value_or(""));
  int code = 0;
  if (outcome >> code) {
    const int signal = code - kShellCodeOfSignals;
    signal > 0 && signal < NSIG ? exit.set_signal(signal) : exit.set_code(code);
  } else if (exit.has_code()) {
    exit.set_failure(Printable(absl::StrCat("the sanitizer exited with code ", exit.code(),
                                            " before the program had ended\n",
                                            evidence.sanitizer_log().substr(0, 1000))));
  }
}

}  // namespace jdbg::agent
