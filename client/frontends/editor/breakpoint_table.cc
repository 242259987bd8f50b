#include "client/frontends/editor/breakpoint_table.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/frontends/editor/text_stream.h"

namespace jdbg::editor {
namespace {

// gdb knows no escapes in a location.
absl::StatusOr<std::string> QuoteFileName(const std::string& name) {
  for (const char* quote : {"\"", "'"}) {
    if (!absl::StrContains(name, quote)) return absl::StrCat(quote, name, quote);
  }
  return absl::InvalidArgumentError("gdb cannot name a file that has both ' and \" in its path.");
}

}  // namespace

absl::StatusOr<v1::SetBreakpointsResponse> BreakpointTable::Replace(
    const v1::SetBreakpointsRequest& request) {
  if (request.breakpoints_size() > kMaxPerFile) {
    return absl::InvalidArgumentError(
        absl::StrCat("that is more than ", kMaxPerFile, " breakpoints\nRemove some."));
  }
  std::vector<Entry>& known = files_[request.file()];
  std::vector<Entry> unwanted = known;
  std::vector<Entry> entries;
  bool has_new = false;
  for (const Wanted& wanted : request.breakpoints()) {
    const auto same = std::ranges::find_if(unwanted, [&](const Entry& old) {
      return old.wanted.line() == wanted.line() && old.wanted.function() == wanted.function() &&
             old.wanted.condition() == wanted.condition() &&
             debugger_.FindBreakpoint(static_cast<int>(old.reported.id()));
    });
    entries.push_back({wanted, same == unwanted.end() ? v1::Breakpoint() : same->reported});
    has_new |= same == unwanted.end();
    if (same != unwanted.end()) unwanted.erase(same);
  }
  const auto apply = [&] {
    for (const Entry& entry : unwanted) {
      if (const uint32_t id = entry.reported.id(); id != 0) {
        debugger_.Capture(absl::StrCat("delete ", id)).IgnoreError();
      }
    }
    absl::StatusOr<std::string> file = request.file();
    if (has_new && !file->empty()) file = NameInBuild(std::filesystem::absolute(*file));
    for (Entry& entry : entries) {
      if (entry.reported.id() != 0) continue;
      const absl::Status inserted = file.ok() ? Insert(*file, entry) : file.status();
      entry.reported.set_message(ValidUtf8(inserted.message()));
    }
    known = entries;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(has_new || !unwanted.empty() ? debugger_.WhilePaused(apply) : apply());
  v1::SetBreakpointsResponse response;
  for (Entry& entry : known) *response.add_breakpoints() = entry.reported = Describe(entry);
  return response;
}

absl::Status BreakpointTable::Insert(const std::string& file, Entry& entry) {
  const Wanted& wanted = entry.wanted;
  std::string location = wanted.function();
  if (file.empty() ? location.empty() : wanted.line() == 0) {
    return absl::InvalidArgumentError("A breakpoint needs a file and a line, or a function.");
  }
  if (!file.empty()) location = absl::StrCat(file, ":", wanted.line());
  ASSIGN_OR_RETURN(const int number, debugger_.InsertBreakpoint(location, wanted.condition()));
  entry.reported.set_id(number);
  return absl::OkStatus();
}

// A build on the board, or on another machine, has the file in another folder. gdb takes any ending
// of a path, so the part within the project serves for those, and for a library that is yet to
// load.
absl::StatusOr<std::string> BreakpointTable::NameInBuild(const Path& file) {
  ASSIGN_OR_RETURN(const std::string whole, QuoteFileName(file.lexically_normal()));
  if (debugger_.Locate(whole + ":1").ok()) return whole;
  for (const Path& root : source_roots_) {
    const Path within = std::filesystem::relative(file, root);
    if (!within.empty() && *within.begin() != "..") return QuoteFileName(within);
  }
  return QuoteFileName(file.filename());
}

v1::Breakpoint BreakpointTable::Describe(const Entry& entry) const {
  v1::Breakpoint breakpoint;
  breakpoint.set_id(entry.reported.id());
  breakpoint.set_line(entry.wanted.line());
  const std::optional<debug::BreakpointState> state =
      debugger_.FindBreakpoint(static_cast<int>(breakpoint.id()));
  if (breakpoint.id() == 0) {
    breakpoint.set_message(entry.reported.message());
  } else if (!state) {
    breakpoint.set_message("It was deleted with a command.");
  } else if (!state->place && !state->was_armed) {
    breakpoint.set_message("No code that is loaded has this place. A library may bring it.");
  } else {
    breakpoint.set_is_bound(true);
    // Until a kernel is loaded, its lines lead to the CPU's code that launches it.
    if (state->place && (!state->is_in_cuda_file() || state->hits > 0)) {
      breakpoint.set_line(state->place->line);
    }
  }
  return breakpoint;
}

std::vector<v1::Breakpoint> BreakpointTable::TakeChanges() {
  std::vector<v1::Breakpoint> changes;
  for (auto& [file, entries] : files_) {
    for (Entry& entry : entries) {
      const v1::Breakpoint now = Describe(entry);
      if (now.is_bound() != entry.reported.is_bound() || now.line() != entry.reported.line()) {
        changes.push_back(entry.reported = now);
      }
    }
  }
  return changes;
}

BreakpointTable::Hits BreakpointTable::TakeHits(int named) {
  std::set<int> numbers;
  for (const debug::BreakpointState& state : debugger_.AllBreakpoints()) {
    if (std::exchange(hits_[state.number], state.hits) < state.hits) numbers.insert(state.number);
  }
  Hits hits;
  if (named == 0) return hits;
  numbers.insert(named);
  for (const int number : numbers) {
    const std::string message = LogMessageOf(number);
    if (!message.empty()) hits.log_messages.push_back(message);
    if (message.empty() && (hits.stopper == 0 || number == named)) hits.stopper = number;
  }
  return hits;
}

std::string BreakpointTable::LogMessageOf(int number) const {
  for (const auto& [file, entries] : files_) {
    for (const Entry& entry : entries) {
      if (number != 0 && std::cmp_equal(entry.reported.id(), number)) {
        return entry.wanted.log_message();
      }
    }
  }
  return "";
}

}  // namespace jdbg::editor
