#include "client/debug/control/compiled_breakpoints.h"

#include <atomic>
#include <future>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/probe_names.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/control/core.h"
#include "client/debug/control/log_message.h"
#include "client/debug/inspect/queries.h"
#include "re2/re2.h"
#include "recorder/variant_format.h"

namespace jdbg::debug {
namespace {

using probes::Probe;

std::optional<std::string> FindCompiledCondition(const BreakpointState& state) {
  static const LazyRE2 kMarked = {R"re((?:1|threadIdx\.x >= 0) \|\| "on the GPU: (.*)")re",
                                  RE2::Latin1};
  std::string condition;
  return RE2::FullMatch(state.condition, *kMarked, &condition) ? std::optional(condition)
                                                               : std::nullopt;
}

std::string UsersCondition(const BreakpointState& state) {
  return FindCompiledCondition(state).value_or(state.condition);
}

std::string FileName(const std::string& path) { return Path(path).filename(); }

}  // namespace

std::optional<Path> CompiledBreakpoints::FindFile(const std::string& name) {
  if (std::optional<Path> file = core_.sources().Find(name)) return file;
  // The compiler will get it only in place of a file that has the same text.
  return core_.sources().map().FindTyped(name);
}

std::optional<Probe> CompiledBreakpoints::FindProbe(const BreakpointState& state) {
  const std::optional<SourceLocation> asked = state.Asked();
  if (!asked || (state.condition.empty() && state.log_message.empty())) return std::nullopt;
  const bool is_placed = state.place && FileName(state.place->file) == FileName(asked->file);
  const std::optional<Path> file = FindFile(is_placed ? state.place->file : asked->file);
  if (!file ||
      absl::IsNotFound(probes::FindStatement(ReadFile(*file).value_or(""), asked->line).status()))
    return std::nullopt;
  return Probe{state.log_message.empty() ? Probe::Kind::kStop : Probe::Kind::kLog, *file,
               asked->line, UsersCondition(state),
               LogMessage::Parse(state.log_message).expressions};
}

absl::StatusOr<probes::Variant> CompiledBreakpoints::Build(const std::vector<Probe>& probes) {
  MessageLoop& loop = core_.loop();
  const Job job;
  std::atomic<bool> is_done = false;
  auto built = std::async(std::launch::async, [&] {
    absl::StatusOr<probes::Variant> variant = core_.backend().BuildVariant(job, probes);
    is_done = true;
    loop.Post([] {});
    return variant;
  });
  loop.WaitUntil([&] { return is_done || !loop.CheckMaySend().ok(); }).IgnoreError();
  if (!is_done) job.Cancel();
  return built.get();
}

absl::Status CompiledBreakpoints::Prepare() {
  lines_.clear();
  conditions_.clear();
  is_known_loaded_ = false;
  for (const BreakpointState& state : core_.store().All()) {
    // The old process is about to go, and its probes with it.
    if (state.is_beside_probe)
      core_.output().Warn(core_.breakpoints().SetAgain(state, state.condition));
  }
  std::vector<int> numbers;
  std::vector<Probe> probes;
  const std::vector<BreakpointState> all = core_.store().All();
  const bool can_compile =
      core_.subject().can_stop_in_kernels && core_.backend().can_build_variant();
  for (const BreakpointState& state : all) {
    const std::optional<Probe> probe = can_compile ? FindProbe(state) : std::nullopt;
    const auto needs_every_thread = [&](const BreakpointState& other) {
      const std::optional<SourceLocation> place = other.Asked();
      return other.condition.empty() && other.log_message.empty() && place &&
             FileName(place->file) == probe->file.filename() && place->line == probe->line;
    };
    if (!probe || std::ranges::any_of(all, needs_every_thread)) continue;
    numbers.push_back(state.number);
    probes.push_back(*probe);
  }
  if (probes != probes_ && !probes.empty()) {
    core_.output().Show(
        absl::StrCat("Compiling ", Count(probes.size(), "breakpoint"), " into the GPU's code.\n"));
    absl::StatusOr<probes::Variant> built = Build(probes);
    RETURN_IF_ERROR(core_.loop().CheckMaySend());
    variant_ =
        built.ok() ? *std::move(built) : probes::Variant{.places = {probes.size(), built.status()}};
    probes_ = probes;
  }
  const MessageLoop::Shield shield(core_.loop());
  LeaveAllToDebugger();
  logs_.Begin(probes.empty() ? probes::Variant() : variant_, numbers);
  for (size_t i = 0; i < probes.size(); ++i) Adopt(numbers[i], probes[i], variant_.places[i]);
  if (lines_.empty()) return absl::OkStatus();
  is_in_environment_ = true;
  for (const auto& [name, value] : variant_.Variables(GpuLogPoints::kMaxSamples))
    core_.channel().Post(mi::ConsoleRequest(absl::StrCat("set environment ", name, "=", value)));
  return absl::OkStatus();
}

void CompiledBreakpoints::LeaveAllToDebugger() {
  for (const BreakpointState& state : core_.store().All()) {
    core_.store().states().at(state.number).is_compiled = false;
    const std::optional<std::string> condition = FindCompiledCondition(state);
    if (condition) SetCondition(state.number, *condition);
    is_in_environment_ |= condition.has_value();
  }
  if (!std::exchange(is_in_environment_, false)) return;
  for (const char* name : {recorder::kVariantsVariable, recorder::kTraceVariable})
    core_.channel().Post(mi::ConsoleRequest(absl::StrCat("unset environment ", name)));
}

void CompiledBreakpoints::SetCondition(int number, const std::string& condition) {
  const std::string rest = absl::StrCat(number, " ", condition);
  if (core_.channel().Capture("condition " + rest).ok() ||
      core_.channel().Capture("condition -force " + rest).ok())
    return;
  // It would stop in every thread.
  core_.channel().Capture(absl::StrCat("disable ", number)).IgnoreError();
  core_.output().Warn(
      absl::StrCat("Breakpoint ", number, " is disabled: cuda-gdb does not take its condition.\n"));
}

// The debugger may not understand the condition, as with a macro or isnan(). So it gets one that
// always holds, and still shows the user's in `info breakpoints` and `save breakpoints`.
std::string CompiledBreakpoints::Mark(int number, const std::string& condition) {
  // Until the kernel is loaded, its line may lead to the CPU's code, where the first is not valid.
  for (const auto& [command, test] :
       {std::pair{"condition -force ", "threadIdx.x >= 0"}, {"condition ", "1"}}) {
    std::string marked = absl::StrCat(test, " || \"on the GPU: ", condition, "\"");
    if (core_.channel().Capture(absl::StrCat(command, number, " ", marked)).ok()) return marked;
  }
  return condition;
}

void CompiledBreakpoints::Adopt(int number, const Probe& probe,
                                const absl::StatusOr<probes::Statement>& place) {
  if (absl::IsNotFound(place.status())) return;
  if (!place.ok()) {
    return core_.output().Warn(absl::StrCat(
        "Breakpoint ", number, " cannot run on the GPU: ", place.status().message(),
        "\ncuda-gdb will test it instead, which can take minutes in a large kernel.\n"));
  }
  lines_.emplace(probe.file.filename(), place->line);
  const auto shares_stop = [&](const Probe& other) {
    return other != probe && other.file == probe.file && other.line == probe.line;
  };
  // Else the debugger must still tell its stops from those of the CPU's code, or of another's.
  const bool is_alone = !place->may_run_on_cpu && std::ranges::none_of(probes_, shares_stop);
  conditions_[number] =
      is_alone && !probe.condition.empty() ? Mark(number, probe.condition) : probe.condition;
  core_.store().states().at(number).is_compiled = true;
}

bool CompiledBreakpoints::HasProbe(const SourceLocation& place) const {
  // A session that was resumed knows them only by their conditions.
  const auto is_marked_here = [&](const BreakpointState& state) {
    const std::optional<SourceLocation> asked = state.Asked();
    return state.is_inherited && FindCompiledCondition(state) && asked &&
           asked->line == place.line && FileName(asked->file) == FileName(place.file);
  };
  return lines_.contains({FileName(place.file), place.line}) ||
         std::ranges::any_of(core_.store().All(), is_marked_here);
}

std::optional<SourceLocation> CompiledBreakpoints::FindStartOfKernel(const std::string& name) {
  static const LazyRE2 kName = {R"([A-Za-z_][\w:]*)"};
  static const LazyRE2 kLine = {R"re(Line (\d+) of "(.+)" )re", RE2::Latin1};
  if (!RE2::FullMatch(name, *kName)) return std::nullopt;
  // Until a kernel is loaded, this is the CPU's code that launches it.
  std::set<std::pair<std::string, int>> places;
  for (const std::string& text :
       SplitLines(core_.channel().Capture("info line " + name).value_or(""))) {
    if (SourceLocation place; RE2::PartialMatch(text, *kLine, &place.line, &place.file))
      places.emplace(place.file, place.line);
  }
  const std::optional<Path> file =
      places.size() == 1 ? FindFile(places.begin()->first) : std::nullopt;
  const std::optional<int> line =
      file ? probes::FindStartOfKernel(ReadFile(*file).value_or(""), places.begin()->second)
           : std::nullopt;
  return line ? std::optional(SourceLocation{places.begin()->first, *line}) : std::nullopt;
}

std::string CompiledBreakpoints::Relocate(const std::string& location, bool is_selective) {
  std::optional<SourceLocation> place;
  if (is_selective && core_.subject().can_stop_in_kernels && core_.backend().can_build_variant())
    place = FindStartOfKernel(location);
  const bool is_moved = place.has_value();
  const bool may_have_probes =
      core_.run().pid() != 0 && (!lines_.empty() || core_.subject().kind == Subject::Kind::kResume);
  if (static const LazyRE2 kLine = {R"((?:.*:)?\+?\d+)", RE2::Latin1};
      !place && may_have_probes && RE2::FullMatch(location, *kLine)) {
    place = BreakpointState{.location = location}.Asked();
    if (!place) place = Locate(core_.channel(), location).value_or(SourceLocation());
  }
  const bool is_probed = may_have_probes && place && HasProbe(*place);
  if (!place || (!is_moved && !is_probed)) return location;
  return absl::StrCat("'", place->file, is_probed ? kProbedLineSuffix : "", "':", place->line);
}

absl::Status CompiledBreakpoints::ReviewChanges() {
  if (core_.run().pid() == 0) return absl::OkStatus();
  for (const auto& [number, condition] : std::map(conditions_)) {
    const std::optional<BreakpointState> state = core_.store().Find(number);
    if (!state || state->condition == condition) continue;
    conditions_.erase(number);
    // It is reached only where the old condition holds.
    RETURN_IF_ERROR(core_.breakpoints().SetAgain(*state, state->condition));
  }
  return absl::OkStatus();
}

// A build since the deploy has other GPU code than the program.
void CompiledBreakpoints::CheckLoaded(const Stop& stop) {
  // An optimiser may have left the probe no row in the line table, which moves the breakpoint.
  const bool is_at_probe = stop.frame && stop.frame->source && HasProbe(*stop.frame->source);
  if (is_at_probe &&
      (std::exchange(is_known_loaded_, true) ||
       core_.backend().ReadOnBoard(variant_.prefix + recorder::kVariantLoadedName, 0).ok()))
    return;
  core_.output().Warn(
      absl::StrCat(is_at_probe ? "The program has not taken the GPU code with the conditions"
                               : "The breakpoint is not at its compiled condition",
                   ", so this stop may not meet it. cuda-gdb tests them from here on. Deploy again",
                   is_at_probe ? "" : " with --profile debug", " to fix that.\n"));
  lines_.clear();
  conditions_.clear();
  LeaveAllToDebugger();
}

void CompiledBreakpoints::BeforeReport(const Stop& stop) {
  logs_.Show();
  if (stop.gpu_thread && conditions_.contains(stop.breakpoint)) CheckLoaded(stop);
  const bool is_at_probe = stop.gpu_thread && stop.frame && conditions_.contains(stop.breakpoint);
  probe_of_stop_ = is_at_probe ? stop.frame->source : std::nullopt;
}

}  // namespace jdbg::debug
