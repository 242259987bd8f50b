#include "client/debug/commands/help.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/commands/command_table.h"

namespace jdbg::debug {
namespace {

constexpr const char* kGpuHelp = R"(gpu threads            Where the GPU's threads stand, in groups
gpu launches           The launches in flight, with their CPU lines and arguments
gpu warp EXPRESSION    Its value in each thread of this warp, with outliers marked
gpu block EXPRESSION   The same for this block
gpu array EXPRESSION [--size N[,N...]] [--pitch BYTES] [--type TYPE] [--save FILE]
                       The range, NaNs and infinities of an array, a container, or what a pointer
                       points to. TYPE is NumPy's, as in float32. FILE ends with .npy or .png
gpu pixel X[,Y[,Z]]    Move the focus to the thread that has this index in the whole grid
break LOCATION [block X[,Y[,Z]]] [thread X[,Y[,Z]]]
break LOCATION pixel X[,Y[,Z]]
                       Stop in that thread
catch launch [off]     Stop at the start of each kernel
catch launch KERNEL [N]
                       Stop at each launch of that kernel, or at its Nth
catch api-error [off]  Stop where a call of CUDA's fails
run-to-kernel          Start the program, and stop at the first kernel of your own
logpoint LOCATION [if CONDITION] "MESSAGE"
                       Print the message there, with the value of each {EXPRESSION}, and go on
set print driver-messages on|off
                       Show the errors that CUDA's driver logs. Most are dealt with in libraries
info placement         Which debugger runs where, and why
)";

// With the lines that continue it.
std::string EntriesOf(const std::string& command) {
  std::string entries;
  bool is_wanted = false;
  for (const std::string& line : SplitLines(kGpuHelp)) {
    if (!line.starts_with(' ')) is_wanted = line.starts_with(command);
    if (is_wanted) absl::StrAppend(&entries, line, "\n");
  }
  return entries;
}

}  // namespace

absl::Status ShowHelp(CommandContext& context, const std::string& arguments) {
  Output& output = context.core.output();
  if (arguments == "gpu" || arguments == "jdbg") {
    output.Show(kGpuHelp);
    return absl::OkStatus();
  }
  const CommandSpec& spec = FindCommand(arguments).spec;
  if (spec.Has(CommandSpec::kIsOwn)) {
    output.Show(EntriesOf(spec.FullName()));
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(context.core.channel().Type({"help " + arguments}));
  if (const std::string own = EntriesOf(arguments); !own.empty())
    output.Show("\njdbg adds:\n" + own);
  return absl::OkStatus();
}

absl::Status RefuseGpuCommand(CommandContext& /*context*/, const std::string& /*arguments*/) {
  return absl::InvalidArgumentError(
      absl::StrCat("Usage:\n", absl::StripTrailingAsciiWhitespace(EntriesOf("gpu"))));
}

}  // namespace jdbg::debug
