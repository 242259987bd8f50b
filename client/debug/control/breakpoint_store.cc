#include "client/debug/control/breakpoint_store.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "client/debug/inspect/decode.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// While a module loads, its kernels pass through addresses from zero up.
constexpr uint64_t kLowestLoadedAddress = 0x10000;

// `row` is the breakpoint, or one of its several locations.
void AddLocation(const mi::Value& row, bool is_only, BreakpointState& state) {
  const std::string& enabled = row["enabled"].text;
  uint64_t address = 0;
  if (!absl::SimpleHexAtoi(row["addr"].text, &address)) return;
  const std::optional<SourceLocation> place = DecodeLocation(row);
  const bool is_on = is_only || enabled == "y";
  if (place && (is_on || !state.place)) state.place = place;
  state.awaits_kernel |= !is_on;
  state.had_invalid_condition |= enabled == "N";
  state.was_armed |= is_on && (address >= kLowestLoadedAddress || !state.is_in_cuda_file());
}

void ReadLogMessage(const mi::Value& script, BreakpointState& state) {
  static const LazyRE2 kLine = {R"re(logpoint "(.*)")re", RE2::Latin1};
  std::string escaped;
  if (script.items.size() == 3 && RE2::FullMatch(script.items[1].text, *kLine, &escaped))
    absl::CUnescape(escaped, &state.log_message);
}

}  // namespace

std::vector<std::string> ScriptOfLogPoint(const std::string& message) {
  return {"if 0", "logpoint \"" + absl::Utf8SafeCEscape(message) + "\"", "end"};
}

std::optional<SourceLocation> BreakpointState::Asked() const {
  static const LazyRE2 kFileAndLine = {R"((?:-source )?['"]?(.+?)['"]?(?::| -line )(\d+))",
                                       RE2::Latin1};
  SourceLocation asked;
  if (!RE2::FullMatch(location, *kFileAndLine, &asked.file, &asked.line)) return std::nullopt;
  return asked;
}

bool BreakpointState::is_in_cuda_file() const {
  const std::string file = place.value_or(Asked().value_or(SourceLocation())).file;
  return file.ends_with(".cu") || file.ends_with(".cuh");
}

bool BreakpointStore::Add(const mi::Record& record) {
  using RecordKind = mi::Record::Kind;
  if (record.Is(RecordKind::kExec, "running")) {
    hit_.clear();
  } else if (record.results.Has("bkpt")) {
    Absorb(record.results.items);
  } else if (record.results.Has("BreakpointTable")) {
    Absorb(record.results["BreakpointTable"]["body"].items);
    hit_.clear();
  } else if (record.Is(RecordKind::kNotify, "breakpoint-deleted")) {
    counts_.erase(record.results["id"].AsInt().value_or(0));
    const auto gone = states_.extract(record.results["id"].AsInt().value_or(0));
    if (gone && gone.mapped().request) deleted_.push_back(gone.mapped());
  } else if (record.kind == RecordKind::kLog) {
    static const LazyRE2 kNotValidHere = {
        R"(^(?:Error in re-setting breakpoint (\d+): No symbol |warning: failed to validate condition at location (\d+)\.))"};
    std::string pending;
    std::string located;
    if (!RE2::PartialMatch(record.text, *kNotValidHere, &pending, &located)) return true;
    const auto state = states_.find(std::atoi((pending + located).c_str()));
    if (state == states_.end()) return true;
    state->second.has_condition = state->second.had_invalid_condition = true;
    return !state->second.is_in_cuda_file() && !located.empty();
  }
  return true;
}

// In MI 2, a breakpoint's several locations follow it as rows of their own.
void BreakpointStore::Absorb(const std::vector<mi::Value>& rows) {
  BreakpointState* state = nullptr;
  for (const mi::Value& row : rows) {
    const std::optional<int> number = row["number"].AsInt();
    if (!number) {
      if (state != nullptr) AddLocation(row, /*is_only=*/false, *state);
      continue;
    }
    newest_ = std::max(newest_, *number);
    CountHit(*number, row);
    state = row["type"].text == "breakpoint" ? &states_[*number] : nullptr;
    if (state == nullptr) {
      states_.erase(*number);
      continue;
    }
    state->number = *number;
    state->location = row["original-location"].text;
    state->is_enabled = row["enabled"].text == "y";
    // Until its code is loaded, the debugger does not tell the one that it was set with.
    if (row.Has("cond") || !row.Has("pending")) state->condition = row["cond"].text;
    state->has_condition = !state->condition.empty();
    state->is_temporary = row["disp"].text == "del";
    state->ignores = row["ignore"].AsInt().value_or(0);
    state->script.clear();
    for (const mi::Value& line : row["script"].items) state->script.push_back(line.text);
    state->hits = row["times"].AsInt().value_or(0);
    ReadLogMessage(row["script"], *state);
    state->has_commands = !row["script"].items.empty() && state->log_message.empty();
    AddLocation(row, /*is_only=*/true, *state);
  }
}

void BreakpointStore::CountHit(int number, const mi::Value& row) {
  const Counts now{row["times"].AsInt().value_or(0), row["ignore"].AsInt().value_or(0)};
  const Counts before = std::exchange(counts_[number], now);
  if (now.hits > before.hits && before.ignores == 0 && row["type"].text != "dprintf")
    hit_.push_back(number);
}

std::vector<BreakpointState> BreakpointStore::All() const {
  std::vector<BreakpointState> all;
  all.reserve(states_.size());
  for (const auto& [number, state] : states_) all.push_back(state);
  return all;
}

std::optional<BreakpointState> BreakpointStore::Find(int number) const {
  const auto state = states_.find(number);
  return state == states_.end() ? std::nullopt : std::optional(state->second);
}

bool BreakpointState::is_in_cpu_file() const {
  static const LazyRE2 kCpuOnly = {R"(\.(?:c|cc|cpp|cxx)$)", RE2::Latin1};
  return place && RE2::PartialMatch(place->file, *kCpuOnly);
}

}  // namespace jdbg::debug
