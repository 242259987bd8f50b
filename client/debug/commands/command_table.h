#ifndef JDBG_CLIENT_DEBUG_COMMANDS_COMMAND_TABLE_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_COMMAND_TABLE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/debug/inspect/types.h"

namespace jdbg::debug {

struct CommandContext;

// What jdbg knows of one command, the debugger's or its own.
struct CommandSpec {
  enum Trait : unsigned {
    kResumes = 1 << 0,
    kStarts = 1 << 1,
    // gdb cannot always do that while the program runs.
    kChangesBreakpoints = 1 << 2,
    kDetaches = 1 << 3,
    kKills = 1 << 4,
    // Enter on an empty line runs it again: whole, or without its arguments.
    kRepeats = 1 << 5,
    kRepeatsBare = 1 << 6,
    // Lines follow, up to an `end`: commands, any text, or text if it has no argument.
    kOpensBlock = 1 << 7,
    kOpensText = 1 << 8,
    kOpensTextIfBare = 1 << 9,
    kTakesHostFile = 1 << 10,
    // The debugger lacks it.
    kIsOwn = 1 << 11,
    // It runs a program on this machine, or reads or writes a file there.
    kActsOnHost = 1 << 12,
    kEvaluates = 1 << 13,
    // Its argument is a count; or else a location to run to.
    kTakesCount = 1 << 14,
    kTakesGoal = 1 << 15,
    // Its argument is the location of a breakpoint.
    kTakesPlace = 1 << 16,
    // It needs the symbols of the libraries in this thread's backtrace, in any thread's, or of all.
    kReadsStack = 1 << 17,
    kReadsStacks = 1 << 18,
    kSearchesSymbols = 1 << 19,
    kWatches = 1 << 20,
  };
  // Gets the text after the command's words.
  using Handler = absl::Status (*)(CommandContext&, const std::string&);

  bool Has(unsigned trait) const { return (traits & trait) != 0; }
  std::string FullName() const;

  // Each word may be cut short after its "*", as in "cont*inue".
  const char* name = "";
  unsigned traits = 0;
  // Null for one that goes to the debugger.
  Handler run = nullptr;
  std::optional<Motion> motion;
};

struct FoundCommand {
  const CommandSpec& spec;
  std::string arguments;
};

// A line that the table lacks gets a spec with no traits.
FoundCommand FindCommand(const std::string& line);

// The names of jdbg's own commands that begin so.
std::vector<std::string> CompleteOwnCommand(const std::string& typed);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_COMMAND_TABLE_H_
