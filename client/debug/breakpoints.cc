#include "client/debug/breakpoints.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg::debug {
namespace {

constexpr const char* kBuildForKernels =
    "Build it with -G, or with -lineinfo to keep it optimised.";

std::string Title(const BreakpointState& state) {
  return absl::StrCat("Breakpoint ", state.number, " (", state.location, ")");
}

// Device code is in CUDA's own files, and in headers.
bool IsInCpuFile(const BreakpointState& state) {
  static const LazyRE2 kCpuOnly = {R"(\.(?:c|cc|cpp|cxx)$)", RE2::Latin1};
  return state.place && RE2::PartialMatch(state.place->file, *kCpuOnly);
}

std::string Moved(const BreakpointState& state, int line) {
  const std::optional<SourceLocation> asked = state.Asked();
  if (!asked || asked->line == line) return "";
  return absl::StrCat("line ", asked->line,
                      " has no code of its own, or was optimised away. It stops at line ", line,
                      ".");
}

}  // namespace

bool Breakpoints::OnRecord(const mi::Record& record) {
  static const LazyRE2 kFailedLaunch = {R"(API error detected: cu\w*Launch\w* returned)"};
  if (record.Is(mi::Record::Kind::kNotify, "thread-group-started")) has_launch_failed_ = false;
  if (RE2::PartialMatch(record.text, *kFailedLaunch)) has_launch_failed_ = true;
  return book_.Add(record);
}

absl::Status Breakpoints::Set(const BreakCommand& command) {
  const auto attempt = [&](const char* options) {
    const std::string line = absl::StrCat(command.start, options, " if ", command.condition);
    return std::move(around_.channel.CallAll({mi::ConsoleRequest(line)}).front());
  };
  const int before = book_.newest();
  mi::Channel::Reply reply = attempt("");
  RETURN_IF_ERROR(reply.status);
  // cuda-gdb sets nothing, and reports success, if the condition is not valid in the CPU's code.
  if (book_.newest() == before) {
    const std::vector<std::string> complaints = SplitLines(reply.logged + "\n");
    reply = attempt(" -force-condition");
    const std::optional<BreakpointState> state = book_.Find(book_.newest());
    if (book_.newest() == before || !state) {
      return absl::FailedPreconditionError(
          absl::StrCat(complaints.front(),
                       "\nThis cuda-gdb takes a condition on a kernel's variables only "
                       "once the program has stopped in that kernel."));
    }
    if (IsInCpuFile(*state)) {
      around_.channel.Capture(absl::StrCat("delete ", state->number)).IgnoreError();
      return absl::FailedPreconditionError(complaints.front());
    }
  }
  around_.listener(DebuggerText{reply.printed});
  return absl::OkStatus();
}

absl::Status Breakpoints::ForceCondition(const std::string& line, const absl::Status& refusal) {
  static const LazyRE2 kCondition = {R"(\s*cond\w*\s+((\d+)\s.*))", RE2::Latin1};
  std::string rest;
  int number = 0;
  if (!absl::StartsWith(refusal.message(), "No symbol") ||
      !RE2::FullMatch(line, *kCondition, &rest, &number)) {
    return refusal;
  }
  const std::optional<BreakpointState> state = book_.Find(number);
  const bool awaits_kernel =
      state && (state->awaits_kernel || !state->was_armed) && !IsInCpuFile(*state);
  return awaits_kernel && around_.channel.Capture("condition -force " + rest).ok()
             ? absl::OkStatus()
             : refusal;
}

void Breakpoints::ReviewNew() {
  const int reviewed = reviewed_.exchange(book_.newest());
  for (const BreakpointState& state : book_.All()) {
    if (state.number <= reviewed) continue;
    WarnOnce(state, OtherPath(state));
    WarnOnce(state, Staleness(state));
    if (state.awaits_kernel) WarnOnce(state, NoGpuLines(state));
    // In a CUDA file, the place is not final until the kernel is loaded.
    if (IsInCpuFile(state)) {
      WarnOnce(state, Moved(state, state.place->line));
    }
  }
}

void Breakpoints::ReviewStop(const Stop& stop) {
  if (const std::optional<BreakpointState> state = book_.Find(stop.breakpoint)) {
    if (stop.is_in_launch_stub) {
      WarnOnce(*state, absl::StrCat("this is the CPU's code that launches a kernel. The kernel "
                                    "itself has no lines to stop at. ",
                                    kBuildForKernels));
    } else if (stop.frame && stop.frame->source) {
      WarnOnce(*state, Moved(*state, stop.frame->source->line));
    }
  }
  if (stop.reason != Stop::Reason::kExited) return;
  for (const BreakpointState& state : book_.All()) {
    if (!state.is_enabled || state.hits > 0) continue;
    const std::string staleness = Staleness(state);
    around_.listener(
        DebuggerText{absl::StrCat(Title(state), " never stopped: ", WhyNeverStopped(state),
                                  staleness.empty() ? "" : " Also, ", staleness, "\n"),
                     /*is_warning=*/true});
  }
}

std::string Breakpoints::WhyNeverStopped(const BreakpointState& state) const {
  if (has_launch_failed_ && state.is_in_cuda_file()) return "a kernel's launch failed.";
  if (state.was_armed) {
    return state.has_condition ? "the program did not get there with its condition true."
                               : "the program did not get there.";
  }
  if (std::string cause = NoGpuLines(state); !cause.empty()) return cause;
  if (state.place && state.is_in_cuda_file() && !around_.can_stop_in_kernels) {
    return "it is in a kernel, and only CPU code can be debugged here.";
  }
  if (state.had_invalid_condition) {
    return "its condition was not valid in any code that was loaded. Check the names in it.";
  }
  if (state.place) return "its kernel was never launched, or was built without -G.";
  if (std::string cause = OtherPath(state); !cause.empty()) return cause;
  return absl::StrCat(
      lacks_symbols_ ? "the program has no debug information, and no library that it loaded has "
                     : "neither the program nor a library that it loaded has ",
      state.Asked() ? "that line" : "that function",
      ". Check the name, and that the code was built with -g.");
}

std::string Breakpoints::OtherPath(const BreakpointState& state) const {
  const std::optional<SourceLocation> asked = state.Asked();
  if (state.place || !asked || !Path(asked->file).has_parent_path()) return "";
  const std::string shorter = absl::StrCat(Path(asked->file).filename().string(), ":", asked->line);
  static const LazyRE2 kFile = {R"re(Line \d+ of "(.+)" )re", RE2::Latin1};
  std::string file;
  if (!RE2::PartialMatch(around_.channel.Capture("info line " + shorter).value_or(""), *kFile,
                         &file)) {
    return "";
  }
  return absl::StrCat("the build has no file of that path, but has ", file, ". For that, give ",
                      shorter, ".");
}

std::string Breakpoints::NoGpuLines(const BreakpointState& state) const {
  if (!state.place || !state.is_in_cuda_file() ||
      !around_.builds.LacksGpuLinesOf(state.place->file)) {
    return "";
  }
  return absl::StrCat("the GPU's code has no lines of ",
                      Path(state.place->file).filename().string(), ". ", kBuildForKernels);
}

std::string Breakpoints::Staleness(const BreakpointState& state) const {
  if (!state.place || !around_.find_source) return "";
  const std::optional<Path> source = around_.find_source(state.place->file);
  if (!source || !around_.builds.AreOlderThan(*source)) return "";
  return source->filename().string() +
         " has changed since the program was built, so its lines may differ. Deploy it again.";
}

void Breakpoints::WarnOnce(const BreakpointState& state, const std::string& cause) {
  if (cause.empty()) return;
  const std::string warning = absl::StrCat(Title(state), ": ", cause, "\n");
  std::unique_lock lock(mutex_);
  if (!warnings_.insert(warning).second) return;
  lock.unlock();
  around_.listener(DebuggerText{warning, /*is_warning=*/true});
}

}  // namespace jdbg::debug
