#include "client/debug/commands/command_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "client/debug/commands/command_text.h"
#include "client/debug/commands/file_commands.h"
#include "client/debug/commands/gpu_commands.h"
#include "client/debug/commands/help.h"
#include "client/debug/commands/session_commands.h"
#include "client/debug/commands/shell_commands.h"
#include "client/debug/commands/source_commands.h"

namespace jdbg::debug {
namespace {

using enum CommandSpec::Trait;

// The first that matches counts.
constexpr auto kCommands = std::to_array<CommandSpec>({
    // jdbg's own.
    {"gpu t*hreads", kIsOwn, ShowGpuThreads},
    {"gpu l*aunches", kIsOwn, ShowGpuLaunches},
    {"gpu w*arp", kIsOwn, ShowGpuWarp},
    {"gpu b*lock", kIsOwn, ShowGpuBlock},
    {"gpu a*rray", kIsOwn, ShowGpuArray},
    {"gpu p*ixel", kIsOwn, FocusOnPixel},
    {"gpu", 0, RefuseGpuCommand},
    {"h*elp", 0, ShowHelp},
    {"catch launch", kIsOwn, CatchLaunch},
    {"catch api-error", kIsOwn, CatchApiError},
    {"logpoint", kIsOwn, SetLogPoint},
    {"run-to-kernel", kIsOwn, RunToKernel},
    {"i*nfo placement", kIsOwn, ShowPlacement},
    {"set p*rint driver-messages", kIsOwn, SetDriverMessages},

    // The debugger's, which act on the session or on this machine.
    {"q*uit", 0, Quit},
    {"exit", 0, Quit},
    {"interr*upt", 0, PauseProgram},
    {"so*urce", kTakesHostFile | kActsOnHost, RunScript},
    {"l*ist", kRepeatsBare, ListSource},
    {"sea*rch", 0, SearchForwards},
    {"fo*rward-search", 0, SearchForwards},
    {"rev", 0, SearchBackwards},
    {"reverse-se*arch", 0, SearchBackwards},
    {"dir*ectory", kTakesHostFile, AddSourceFolders},
    {"set list*size", 0, SetListSize},
    {"set sub*stitute-path", 0, SubstitutePath},
    {"set log*ging", kActsOnHost, SetLogging},
    {"du*mp", kActsOnHost, DumpToFile},
    {"app*end", kActsOnHost, AppendToFile},
    {"gcore", kActsOnHost, GenerateCoreFile},
    {"gen*erate-core-file", kActsOnHost, GenerateCoreFile},
    {"save b*reakpoints", kActsOnHost, SaveBreakpoints},
    {"resto*re", kActsOnHost, RestoreFromFile},
    {"she*ll", kActsOnHost, RunShell},
    {"!", kActsOnHost, RunShell},
    {"make", kActsOnHost, RunMake},
    {"pipe", kActsOnHost, PipeToShell},
    {"|", kActsOnHost, PipeToShell},
    {"ed*it", kActsOnHost, EditSource},
    {"tui", 0, RefuseTextInterface},
    {"la*yout", 0, RefuseTextInterface},
    {"win*height", 0, RefuseTextInterface},
    {"foc*us", 0, RefuseTextInterface},
    {"-", 0, RefuseTextInterface},

    // Those that go to the debugger.
    {"r*un", kResumes | kStarts, nullptr, Motion::kRun},
    {"start", kResumes | kStarts, nullptr, Motion::kRun},
    {"starti", kResumes | kStarts},
    {"c", kResumes | kRepeats, nullptr, Motion::kContinue},
    {"cont*inue", kResumes | kRepeats, nullptr, Motion::kContinue},
    {"fg", kResumes | kRepeats, nullptr, Motion::kContinue},
    {"n", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepOver},
    {"next", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepOver},
    {"s", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepInto},
    {"step", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepInto},
    {"ni", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepOverInstruction},
    {"nexti", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepOverInstruction},
    {"si", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepInstruction},
    {"stepi", kResumes | kRepeats | kTakesCount, nullptr, Motion::kStepInstruction},
    {"fin*ish", kResumes | kRepeats, nullptr, Motion::kStepOut},
    {"u", kResumes | kRepeats | kTakesGoal, nullptr, Motion::kStepOver},
    {"unt*il", kResumes | kRepeats | kTakesGoal, nullptr, Motion::kStepOver},
    {"adv*ance", kResumes | kTakesGoal, nullptr, Motion::kStepOver},
    {"j*ump", kResumes, nullptr, Motion::kContinue},
    {"sig*nal", kResumes, nullptr, Motion::kContinue},
    {"k*ill", kKills},
    {"det*ach", kDetaches},
    {"disc*onnect", kDetaches},
    {"bt", kReadsStack},
    {"ba*cktrace", kReadsStack},
    {"whe*re", kReadsStack},
    {"i*nfo s", kReadsStack},
    {"i*nfo sta*ck", kReadsStack},
    {"t", kReadsStacks},
    {"thr*ead", kReadsStacks},
    {"i*nfo th*reads", kReadsStacks},
    {"i*nfo fu*nctions", kSearchesSymbols},
    {"i*nfo va*riables", kSearchesSymbols},
    {"i*nfo ty*pes", kSearchesSymbols},
    {"i*nfo sy*mbol", kSearchesSymbols},
    {"up", kRepeats},
    {"dow*n", kRepeats},
    {"x", kRepeatsBare | kEvaluates},
    {"p", kEvaluates},
    {"pri*nt", kEvaluates},
    {"printf", kEvaluates},
    {"call", kEvaluates},
    {"ou*tput", kEvaluates},
    {"set", kEvaluates},
    {"disp*lay", kEvaluates},
    {"b*reak", kChangesBreakpoints | kTakesPlace},
    {"tb*reak", kChangesBreakpoints | kTakesPlace},
    {"hb*reak", kChangesBreakpoints},
    {"thb*reak", kChangesBreakpoints},
    {"rb*reak", kChangesBreakpoints},
    {"dp*rintf", kChangesBreakpoints},
    {"d", kChangesBreakpoints},
    {"del*ete", kChangesBreakpoints},
    {"dis*able", kChangesBreakpoints},
    {"en*able", kChangesBreakpoints},
    {"cl*ear", kChangesBreakpoints},
    {"cond*ition", kChangesBreakpoints},
    {"wa*tch", kChangesBreakpoints | kWatches},
    {"rw*atch", kChangesBreakpoints | kWatches},
    {"aw*atch", kChangesBreakpoints | kWatches},
    {"cat*ch", kChangesBreakpoints},
    {"tc*atch", kChangesBreakpoints},
    {"def*ine", kOpensBlock},
    {"comm*ands", kOpensBlock},
    {"if", kOpensBlock},
    {"while", kOpensBlock},
    {"doc*ument", kOpensText},
    {"py*thon", kOpensTextIfBare},
    {"gu*ile", kOpensTextIfBare},
});

bool MatchesWord(const CommandText& command, absl::string_view pattern) {
  return command.Is(absl::StrReplaceAll(pattern, {{"*", ""}}),
                    std::min(pattern.find('*'), pattern.size()));
}

}  // namespace

FoundCommand FindCommand(const std::string& line) {
  static constexpr CommandSpec kUnknown;
  for (const CommandSpec& spec : kCommands) {
    std::optional<std::string> rest = line;
    for (const absl::string_view word : absl::StrSplit(spec.name, ' ')) {
      const CommandText next(*rest);
      rest = MatchesWord(next, word) ? std::optional(next.rest) : std::nullopt;
      if (!rest) break;
    }
    if (rest) return {spec, *rest};
  }
  return {kUnknown, CommandText(line).rest};
}

std::string CommandSpec::FullName() const { return absl::StrReplaceAll(name, {{"*", ""}}); }

std::vector<std::string> CompleteOwnCommand(const std::string& typed) {
  std::vector<std::string> names;
  for (const CommandSpec& spec : kCommands) {
    const std::string name = spec.FullName();
    if (spec.Has(CommandSpec::kIsOwn) && name.starts_with(typed)) names.push_back(name);
  }
  return names;
}

}  // namespace jdbg::debug
