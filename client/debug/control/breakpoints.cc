#include "client/debug/control/breakpoints.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/probe_names.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/inspect/queries.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/record.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

constexpr const char* kForce = "-force-condition";

bool MayBeKernel(mi::Channel& channel, const BreakCommand& command) {
  BreakpointState state;
  state.place =
      Locate(channel, command.start.substr(command.start.find(' ') + 1)).value_or(SourceLocation());
  return !state.is_in_cpu_file();
}

// gdb knows no escapes in a location.
absl::StatusOr<std::string> QuoteFileName(const std::string& name) {
  for (const char* quote : {"\"", "'"}) {
    if (!absl::StrContains(name, quote)) return absl::StrCat(quote, name, quote);
  }
  return absl::InvalidArgumentError("gdb cannot name a file that has both ' and \" in its path.");
}

bool IsInFile(const BreakpointState& state, const std::string& file) {
  const std::optional<SourceLocation> asked = state.Asked();
  return asked && (file == asked->file || file.ends_with("/" + asked->file));
}

v1::Breakpoint DescribeBreakpoint(const BreakpointState& state) {
  v1::Breakpoint breakpoint;
  breakpoint.set_id(state.number);
  breakpoint.set_line(state.request->wanted.line());
  breakpoint.set_is_bound(state.place || state.was_armed);
  if (!breakpoint.is_bound())
    breakpoint.set_message(
        "No loaded code has this location. It may be in a library that is loaded later.");
  // Until a kernel is loaded, its lines lead to the CPU's code that launches it.
  if (state.place && (!state.is_in_cuda_file() || state.hits > 0))
    breakpoint.set_line(state.place->line);
  return breakpoint;
}

// Takes the breakpoint that is as wanted out of `numbers`. Zero if there is none.
int TakeSame(const v1::SetBreakpointsRequest::Wanted& wanted,
             const std::map<int, BreakpointState>& states, std::vector<int>& numbers) {
  const auto same = std::ranges::find_if(numbers, [&](int number) {
    const auto& old = states.at(number).request->wanted;
    return old.line() == wanted.line() && old.function() == wanted.function() &&
           old.condition() == wanted.condition() && old.log_message() == wanted.log_message();
  });
  if (same == numbers.end()) return 0;
  const int number = *same;
  numbers.erase(same);
  return number;
}

}  // namespace

absl::StatusOr<int> Breakpoints::Set(const BreakCommand& command, const std::string& log_message) {
  const size_t space = std::min(command.start.find(' '), command.start.size());
  const std::string location =
      relocator_(std::string(absl::StripAsciiWhitespace(command.start.substr(space))),
                 !command.condition.empty() || !log_message.empty());
  ASSIGN_OR_RETURN(const int number, Create({command.start.substr(0, space) +
                                                 (location.empty() ? "" : " ") + location,
                                             command.condition}));
  BreakpointState& state = store_.states().at(number);
  state.is_beside_probe = absl::StrContains(location, kProbedLineSuffix);
  if (state.condition.empty()) state.condition = command.condition;
  state.has_condition = !state.condition.empty();
  state.thread_terms = command.thread_terms;
  if (!log_message.empty()) {
    SetScript(number, ScriptOfLogPoint(log_message));
    state.log_message = log_message;
    NoteLogPoints();
  }
  return number;
}

void Breakpoints::SetScript(int number, const std::vector<std::string>& script) {
  std::string request = absl::StrCat("-break-commands ", number);
  for (const std::string& line : script) absl::StrAppend(&request, " ", mi::Quote(line));
  channel_.Post(request);
}

absl::Status Breakpoints::SetAgain(const BreakpointState& state, const std::string& condition) {
  store_.states().erase(state.number);
  channel_.Capture(absl::StrCat("delete ", state.number)).IgnoreError();
  ASSIGN_OR_RETURN(const int number,
                   Set({(state.is_temporary ? "tbreak " : "break ") + state.location, condition},
                       state.log_message));
  BreakpointState& fresh = store_.states().at(number);
  fresh.request = state.request;
  fresh.thread_terms = state.thread_terms;
  fresh.has_commands = state.has_commands;
  if (state.has_commands) SetScript(number, state.script);
  if (state.ignores != 0)
    channel_.Capture(absl::StrCat("ignore ", number, " ", state.ignores)).IgnoreError();
  if (!state.is_enabled) channel_.Capture(absl::StrCat("disable ", number)).IgnoreError();
  output_.Show(absl::StrCat("Breakpoint ", state.number, " is now number ", number, ".\n"));
  return absl::OkStatus();
}

absl::StatusOr<int> Breakpoints::Create(const BreakCommand& command) {
  const auto attempt = [&](const std::string& options) {
    const std::string line = absl::StrCat(
        command.start, options, command.condition.empty() ? "" : " if ", command.condition);
    return std::move(channel_.CallAll({mi::ConsoleRequest(line)}).front());
  };
  const int before = store_.newest();
  mi::Channel::Reply reply = attempt("");
  // If the condition is not valid in the CPU's code, cuda-gdb sets nothing. From gdb 11 on it then
  // reports success.
  const bool is_refused = absl::StartsWith(reply.status.message(), "No symbol \"");
  if (!is_refused) RETURN_IF_ERROR(reply.status);
  if (store_.newest() == before && !command.condition.empty()) {
    const std::string complaint =
        is_refused ? std::string(reply.status.message()) : SplitLines(reply.logged + "\n").front();
    // Before that, this option would become part of a function's name.
    if (!is_refused && absl::StrContains(channel_.Capture("help break").value_or(kForce), kForce)) {
      reply = attempt(absl::StrCat(" ", kForce));
    } else if (MayBeKernel(channel_, command) &&
               channel_.Capture("set breakpoint conditional-pending on").ok()) {
      reply = attempt("");
      // It would hide a misspelt name in any other condition.
      channel_.Capture("set breakpoint conditional-pending off").IgnoreError();
    } else {
      return absl::FailedPreconditionError(complaint);
    }
    const std::optional<BreakpointState> state = store_.Find(store_.newest());
    if (store_.newest() == before || !state) {
      return absl::FailedPreconditionError(
          absl::StrCat(complaint,
                       "\nThis cuda-gdb takes a condition on a kernel's variables only "
                       "once the program has stopped in that kernel."));
    }
    if (state->is_in_cpu_file()) {
      channel_.Capture(absl::StrCat("delete ", state->number)).IgnoreError();
      return absl::FailedPreconditionError(complaint);
    }
  }
  const int number = store_.newest();
  if (number == before || !store_.states().contains(number))
    return absl::FailedPreconditionError("The debugger set no breakpoint there.");
  const BreakpointState& state = store_.states().at(number);
  // The debugger names the line of the CPU's code that launches the kernel.
  if (const std::optional<SourceLocation> asked = state.Asked();
      asked && state.place && state.awaits_kernel && !state.was_armed) {
    RE2::Replace(&reply.printed, R"((?m) at 0x[0-9a-f]+: (file .*, line )\d+\.$)",
                 absl::StrCat(R"( at a kernel: \1)", asked->line, "."));
  }
  for (const std::string& line : SplitLines(reply.printed)) output_.Add(DebuggerText{line + "\n"});
  return number;
}

absl::Status Breakpoints::SetCondition(const std::string& arguments) {
  static const LazyRE2 kForm = {R"((\d+)(?:\s+(.*))?)", RE2::Latin1};
  int number = 0;
  std::string typed;
  if (!RE2::FullMatch(arguments, *kForm, &number, &typed) || !store_.Find(number))
    return channel_.Type({"condition " + arguments});
  BreakCommand wanted = BreakCommand::At("here", typed);
  // As with gdb's `thread`, the choice of a thread outlasts a condition.
  if (const std::string& old = store_.states().at(number).thread_terms;
      wanted.thread_terms.empty() && !old.empty()) {
    wanted.thread_terms = old;
    wanted.condition = typed.empty() ? old : absl::StrCat(old, " && (", typed, ")");
  } else if (wanted.thread_terms.empty()) {
    wanted.condition = typed;
  }
  const std::string line = absl::StrCat("condition ", number, " ", wanted.condition);
  RETURN_IF_ERROR(ForceCondition(line, channel_.Type({line})));
  if (const auto state = store_.states().find(number); state != store_.states().end())
    state->second.thread_terms = wanted.thread_terms;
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
  const std::optional<BreakpointState> state = store_.Find(number);
  const bool awaits_kernel =
      state && (state->awaits_kernel || !state->was_armed) && !state->is_in_cpu_file();
  return awaits_kernel && channel_.Capture("condition -force " + rest).ok() ? absl::OkStatus()
                                                                            : refusal;
}

absl::StatusOr<v1::SetBreakpointsResponse> Breakpoints::Replace(
    const v1::SetBreakpointsRequest& request, const std::function<void()>& before_change) {
  if (request.breakpoints_size() > kMaxPerFile) {
    return absl::InvalidArgumentError(
        absl::StrCat("that is more than ", kMaxPerFile, " breakpoints\nRemove some."));
  }
  std::map<int, BreakpointState>& states = store_.states();
  std::vector<int> unwanted;
  std::vector<int> inherited;
  for (const auto& [number, state] : states) {
    if (state.request && state.request->file == request.file()) unwanted.push_back(number);
    if (state.is_inherited && IsInFile(state, request.file())) inherited.push_back(number);
  }
  // One for each that is wanted. Zero is for a new one.
  std::vector<absl::StatusOr<int>> numbers;
  for (const Wanted& wanted : request.breakpoints()) {
    numbers.emplace_back(TakeSame(wanted, states, unwanted));
  }
  unwanted.insert(unwanted.end(), inherited.begin(), inherited.end());

  const bool has_new = std::ranges::count(numbers, absl::StatusOr<int>(0)) > 0;
  const auto apply = [&] {
    before_change();
    for (const int number : unwanted) {
      states.erase(number);
      channel_.Capture(absl::StrCat("delete ", number)).IgnoreError();
    }
    absl::StatusOr<std::string> name = request.file();
    if (has_new && !name->empty()) name = NameInBuild(std::filesystem::absolute(*name));
    for (int i = 0; i < request.breakpoints_size(); ++i) {
      if (*numbers[i] == 0) numbers[i] = Insert(request.file(), name, request.breakpoints(i));
    }
    return channel_.CheckMaySend();
  };
  if (has_new || !unwanted.empty()) RETURN_IF_ERROR(run_.WhilePaused(apply));
  NoteLogPoints();

  v1::SetBreakpointsResponse response;
  for (int i = 0; i < request.breakpoints_size(); ++i) {
    v1::Breakpoint& answer = *response.add_breakpoints();
    if (const auto state = states.find(numbers[i].value_or(0)); state != states.end()) {
      answer = state->second.request->reported = DescribeBreakpoint(state->second);
    } else {
      answer.set_line(request.breakpoints(i).line());
      answer.set_message(std::string(numbers[i].status().message()));
    }
  }
  return response;
}

absl::StatusOr<int> Breakpoints::Insert(const std::string& file,
                                        const absl::StatusOr<std::string>& name_in_build,
                                        const Wanted& wanted) {
  RETURN_IF_ERROR(name_in_build.status());
  if (file.empty() ? wanted.function().empty() : wanted.line() == 0) {
    return absl::InvalidArgumentError("A breakpoint needs a file and a line, or a function.");
  }
  const std::string location =
      file.empty() ? wanted.function() : absl::StrCat(*name_in_build, ":", wanted.line());
  ASSIGN_OR_RETURN(const int number,
                   Set(BreakCommand::At(location, wanted.condition()), wanted.log_message()));
  store_.states().at(number).request = {file, wanted};
  return number;
}

// A build on the board, or on another machine, has the file in another folder. gdb takes any ending
// of a path, so the part within the project serves for those, and for a library that is yet to
// load.
absl::StatusOr<std::string> Breakpoints::NameInBuild(const Path& file) {
  ASSIGN_OR_RETURN(const std::string whole, QuoteFileName(file.lexically_normal()));
  if (Locate(channel_, whole + ":1").ok()) return whole;
  for (const Path& root : source_roots_) {
    const Path within = std::filesystem::relative(file, root);
    if (!within.empty() && *within.begin() != "..") return QuoteFileName(within);
  }
  return QuoteFileName(file.filename());
}

std::vector<v1::Breakpoint> Breakpoints::TakeChanges() {
  std::vector<v1::Breakpoint> changes;
  for (const BreakpointState& state : store_.TakeDeleted()) {
    v1::Breakpoint& gone = changes.emplace_back(state.request->reported);
    gone.set_is_bound(false);
    gone.set_message("It was deleted with a command.");
  }
  for (auto& [number, state] : store_.states()) {
    if (!state.request) continue;
    const v1::Breakpoint now = DescribeBreakpoint(state);
    v1::Breakpoint& reported = state.request->reported;
    if (now.is_bound() != reported.is_bound() || now.line() != reported.line())
      changes.push_back(reported = now);
  }
  return changes;
}

Breakpoints::Hits Breakpoints::TakeHits(int named) {
  std::vector<int> numbers = store_.hit();
  store_.ForgetHits();
  if (named != 0 && std::ranges::count(numbers, named) == 0) numbers.push_back(named);
  Hits hits{.stopper = IsLogPoint(named) ? 0 : named};
  for (const int number : numbers) {
    if (IsLogPoint(number)) {
      hits.log_messages.push_back(store_.states().at(number).log_message);
    } else if (hits.stopper == 0) {
      hits.stopper = number;
    }
  }
  const auto stopper = store_.states().find(hits.stopper);
  hits.has_commands = stopper != store_.states().end() && stopper->second.has_commands;
  return hits;
}

void Breakpoints::Inherit() {
  for (auto& [number, state] : store_.states()) state.is_inherited = true;
}

Breakpoints::QuietLogPoints::QuietLogPoints(Breakpoints& breakpoints, const std::string& expression)
    : channel_(breakpoints.channel_) {
  // A string is copied into memory from malloc.
  if (expression.find_first_of("([\"") == std::string::npos || breakpoints.run_.is_running())
    return;
  for (const auto& [number, state] : breakpoints.store_.states()) {
    if (state.is_enabled && !state.log_message.empty()) absl::StrAppend(&numbers_, " ", number);
  }
  if (!numbers_.empty()) channel_.Post("-break-disable" + numbers_);
}

Breakpoints::QuietLogPoints::~QuietLogPoints() {
  if (!numbers_.empty()) channel_.Post("-break-enable" + numbers_);
}

bool Breakpoints::IsLogPoint(int number) const {
  const auto state = store_.states().find(number);
  return state != store_.states().end() && !state->second.log_message.empty();
}

void Breakpoints::NoteLogPoints() {
  run_.ExpectLogPoints(std::ranges::any_of(
      store_.states(), [](const auto& entry) { return !entry.second.log_message.empty(); }));
}

}  // namespace jdbg::debug
