#include "client/debug/control/breakpoint_advisor.h"

#include <re2/re2.h>

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/text.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

constexpr const char* kBuildForKernels =
    "Build it with -G, or with -lineinfo to keep it optimised.";

std::string Title(const BreakpointState& state) {
  return absl::StrCat("Breakpoint ", state.number, " (", state.location, ")");
}

std::string Moved(const BreakpointState& state, int line) {
  const std::optional<SourceLocation> asked = state.Asked();
  if (!asked || asked->line == line) return "";
  return absl::StrCat("line ", asked->line,
                      " has no code of its own, or was optimised away. It stops at line ", line,
                      ".");
}

}  // namespace

void BreakpointAdvisor::OnRecord(const mi::Record& record) {
  static const LazyRE2 kFailedLaunch = {R"(API error detected: cu\w*Launch\w* returned)"};
  if (record.Is(mi::Record::Kind::kNotify, "thread-group-started")) has_launch_failed_ = false;
  if (RE2::PartialMatch(record.text, *kFailedLaunch)) has_launch_failed_ = true;
}

void BreakpointAdvisor::ReviewNew() {
  const int reviewed = std::exchange(reviewed_, store_.newest());
  for (const BreakpointState& state : store_.All()) {
    if (state.number <= reviewed) continue;
    WarnOnce(state, OtherPath(state));
    WarnOnce(state, OtherName(state));
    WarnOnce(state, Staleness(state));
    if (state.awaits_kernel) WarnOnce(state, NoGpuLines(state));
    // In a CUDA file, the place is not final until the kernel is loaded.
    if (state.is_in_cpu_file()) {
      WarnOnce(state, Moved(state, state.place->line));
    }
  }
}

void BreakpointAdvisor::ReviewStop(const Stop& stop) {
  if (const std::optional<BreakpointState> state = store_.Find(stop.breakpoint)) {
    if (stop.is_in_launch_stub) {
      WarnOnce(*state, absl::StrCat("this is the CPU's code that launches a kernel. The kernel "
                                    "itself has no lines to stop at. ",
                                    kBuildForKernels));
    } else if (stop.frame && stop.frame->source) {
      WarnOnce(*state, Moved(*state, stop.frame->source->line));
    }
  }
  if (stop.reason != Stop::Reason::kExited) return;
  for (const BreakpointState& state : store_.All()) {
    const bool logs_on_gpu = state.is_compiled && !state.log_message.empty();
    if (!state.is_enabled || state.hits > 0 || state.has_found_thread || logs_on_gpu) continue;
    const std::string staleness = Staleness(state);
    output_.Warn(absl::StrCat(Title(state), " never stopped: ", WhyNeverStopped(state),
                              staleness.empty() ? "" : " Also, ", staleness, "\n"));
  }
}

std::string BreakpointAdvisor::WhyNeverStopped(const BreakpointState& state) const {
  if (has_launch_failed_ && state.is_in_cuda_file()) return "a kernel's launch failed.";
  if (state.was_armed) {
    return state.has_condition ? "the program did not get there with its condition true."
                               : "the program did not get there.";
  }
  if (std::string cause = NoGpuLines(state); !cause.empty()) return cause;
  if (state.place && state.is_in_cuda_file() && !can_stop_in_kernels_) {
    return "it is in a kernel, and only CPU code can be debugged here.";
  }
  if (state.had_invalid_condition && !state.is_compiled) {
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

std::string BreakpointAdvisor::OtherPath(const BreakpointState& state) const {
  const std::optional<SourceLocation> asked = state.Asked();
  if (state.place || state.is_beside_probe || !asked || !Path(asked->file).has_parent_path())
    return "";
  const std::string shorter = absl::StrCat(Path(asked->file).filename().string(), ":", asked->line);
  static const LazyRE2 kFile = {R"re(Line \d+ of "(.+)" )re", RE2::Latin1};
  std::string file;
  if (!RE2::PartialMatch(channel_.Capture("info line " + shorter).value_or(""), *kFile, &file)) {
    return "";
  }
  return absl::StrCat("the build has no file of that path, but has ", file, ". For that, give ",
                      shorter, ".");
}

std::string BreakpointAdvisor::OtherName(const BreakpointState& state) const {
  static const LazyRE2 kName = {R"((?:-function |\w+::)*([A-Za-z_]\w{2,60}))"};
  std::string name;
  if (state.place || state.was_armed || !RE2::FullMatch(state.location, *kName, &name)) return "";
  // Two neighbouring letters may be wrong, and any may be of the other case.
  std::vector<std::string> letters;
  for (const char c : name) {
    letters.push_back({'[', absl::ascii_tolower(c), absl::ascii_toupper(c), ']'});
  }
  std::vector<std::string> patterns;
  for (auto gap = letters.begin(); gap + 1 != letters.end(); ++gap) {
    patterns.push_back(absl::StrCat(absl::StrJoin(letters.begin(), gap, ""), R"(\w\{1,3\})",
                                    absl::StrJoin(gap + 2, letters.end(), "")));
  }
  const std::string listed = channel_
                                 .Capture(absl::StrCat(R"(info functions -n \<\()",
                                                       absl::StrJoin(patterns, R"(\|)"), R"(\)\>)"))
                                 .value_or("");
  static const LazyRE2 kDeclared = {R"(\n\d+:\s.*?(\w+)(?:<.*>)?\()", RE2::Latin1};
  std::vector<std::string> names;
  re2::StringPiece rest = listed;
  for (std::string found; RE2::FindAndConsume(&rest, *kDeclared, &found);) names.push_back(found);
  const std::string nearest = NearestWord(name, names);
  if (nearest.empty() || nearest == name) return "";
  return absl::StrCat("no code that is loaded has that function. Did you mean ", nearest, "?");
}

std::string BreakpointAdvisor::NoGpuLines(const BreakpointState& state) const {
  if (!state.place || !state.is_in_cuda_file() || !builds_.LacksGpuLinesOf(state.place->file)) {
    return "";
  }
  return absl::StrCat("the GPU's code has no lines of ",
                      Path(state.place->file).filename().string(), ". ", kBuildForKernels);
}

std::string BreakpointAdvisor::Staleness(const BreakpointState& state) const {
  if (!state.place) return "";
  const std::optional<Path> source = sources_.Find(state.place->file);
  if (!source || !builds_.AreOlderThan(*source)) return "";
  return source->filename().string() +
         " has changed since the program was built, so its lines may differ. Deploy it again.";
}

void BreakpointAdvisor::WarnOnce(const BreakpointState& state, const std::string& cause) {
  if (cause.empty()) return;
  const std::string warning = absl::StrCat(Title(state), ": ", cause, "\n");
  if (!warnings_.insert(warning).second) return;
  output_.Warn(warning);
}

}  // namespace jdbg::debug
