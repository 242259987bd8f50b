#include "client/frontends/console/gpu_commands.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/frontends/console/host_commands.h"
#include "client/lib/arrays/array_files.h"
#include "client/lib/symbols/names.h"

namespace jdbg::console {
namespace {

constexpr const char* kGpuHelp = R"(gpu threads            Where the GPU's threads stand, in groups
gpu warp EXPRESSION    Its value in each thread of this warp, with outliers marked
gpu block EXPRESSION   The same for this block
gpu array EXPRESSION [--size N[,N...]] [--pitch BYTES] [--type TYPE] [--save FILE]
                       The range, NaNs and infinities of an array or of what a pointer points to.
                       TYPE is NumPy's, as in float32. FILE ends with .npy or .png
catch launch [off]     Stop at the start of each kernel
catch api-error [off]  Stop where a call of CUDA's fails
)";

std::string FormatIndex(const debug::Dim3& index) {
  return absl::StrFormat("(%d,%d,%d)", index.x, index.y, index.z);
}

absl::Status ShowGroups(debug::Debugger& debugger, Printer& printer, SourceView& source) {
  ASSIGN_OR_RETURN(const std::vector<debug::ThreadGroup> groups, debugger.GroupThreads());
  if (groups.empty()) printer.Show("No kernel is on the GPU.\n");
  const faults::SourceFinder sources(source.map());
  for (const debug::ThreadGroup& group : groups) {
    const debug::SourceLocation shown =
        group.place.source.value_or(group.called_from.value_or(debug::SourceLocation()));
    v1::SourceLocation location;
    location.set_file(shown.file);
    location.set_line(shown.line);
    const std::string line = sources.Line(location);
    const std::string place =
        shown.file.empty() ? group.place.address
                           : absl::StrCat(Path(shown.file).filename().string(), ":", shown.line);
    printer.Show(absl::StrFormat("%c %7d in %s at %s%s, from block %s thread %s\n%s",
                                 group.has_focus ? '*' : ' ', group.count, Shorten(group.kernel),
                                 place, group.called_from ? ", in a call" : "",
                                 FormatIndex(group.first.block), FormatIndex(group.first.thread),
                                 line.empty() ? "" : absl::StrCat("          ", line, "\n")));
  }
  return absl::OkStatus();
}

absl::Status ShowComparison(debug::Debugger& debugger, Printer& printer,
                            const std::string& expression, debug::Neighbours neighbours) {
  ASSIGN_OR_RETURN(const debug::Comparison comparison,
                   debugger.CompareThreads(expression, neighbours));
  const std::vector<debug::ThreadValue>& values = comparison.values;
  printer.Show(absl::StrCat(
      expression, " in ", Count(values.size(), "thread"), " of block ",
      FormatIndex(comparison.block), ": ",
      Count(std::ranges::count(values, true, &debug::ThreadValue::is_outlier), "outlier"), "\n"));
  // Neighbours that agree share a line.
  for (auto first = values.begin(); first != values.end();) {
    const auto end = std::find_if(first, values.end(), [&](const debug::ThreadValue& other) {
      return other.value != first->value || other.is_outlier != first->is_outlier;
    });
    const std::string row = absl::StrFormat(
        "  %-26s %s%s",
        FormatIndex(first->thread) + (end - first > 1 ? " to " + FormatIndex(end[-1].thread) : ""),
        first->value.value_or(absl::StrCat("<", first->value.status().message(), ">")),
        first->is_outlier ? "  <- outlier" : "");
    printer.Show(row + "\n", (first->is_outlier ? printer.paint()(Style::kRed, row) : row) + "\n");
    first = end;
  }
  return absl::OkStatus();
}

// At the commas that are outside all brackets.
std::vector<std::string> SplitSizes(const std::string& text) {
  std::vector<std::string> sizes(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if (c == ',' && depth == 0) {
      sizes.emplace_back();
    } else {
      sizes.back() += c;
    }
  }
  return sizes;
}

std::string FormatKind(const char* name, const arrays::Summary::Kind& kind,
                       const arrays::Array& array) {
  std::string text = absl::StrFormat("  %-6s %d", name, kind.count);
  for (const size_t position : kind.positions) {
    absl::StrAppend(&text, position == kind.positions.front() ? " at " : " ",
                    array.IndexOf(position));
  }
  return text + (kind.count > kind.positions.size() ? " ...\n" : "\n");
}

std::string FormatArray(const debug::ReadArrayResult& read) {
  const arrays::Array& array = read.array;
  const arrays::Summary summary = arrays::Summarize(array);
  std::string text =
      absl::StrCat(absl::StrJoin(array.shape, " x "), " ", array.type.name(),
                   read.memory.empty() ? "" : " in the " + read.memory + "'s memory", "\n");
  if (summary.finite > 0) {
    absl::StrAppendFormat(&text, "  Range  %.9g to %.9g, mean %g, %s\n", summary.least,
                          summary.greatest, summary.mean, Count(summary.zeros, "zero"));
  }
  if (array.type.kind != 'f') return text;
  return text + FormatKind("NaN", summary.nans, array) +
         FormatKind("Inf", summary.infinities, array);
}

absl::Status ShowArray(debug::Debugger& debugger, Printer& printer, std::string words) {
  static const LazyRE2 kLastOption = {R"((.*\S)\s+--(size|pitch|type|save)(?:\s+(.*))?)",
                                      RE2::Latin1};
  std::map<std::string, std::string> options;
  for (std::string rest, name, value; RE2::FullMatch(words, *kLastOption, &rest, &name, &value);
       words = rest) {
    if (value.empty()) return absl::InvalidArgumentError("--" + name + " needs a value.");
    options[name] = value;
  }
  debug::ArrayRequest request{.expression = words, .pitch = options["pitch"]};
  if (!options["size"].empty()) request.sizes = SplitSizes(options["size"]);
  if (!options["type"].empty()) {
    ASSIGN_OR_RETURN(request.type, arrays::NumberType::Named(options["type"]));
  }
  const Path file = HostPath(options["save"]);
  if (!file.empty()) RETURN_IF_ERROR(arrays::CheckFileName(file));
  ASSIGN_OR_RETURN(const debug::ReadArrayResult read, debugger.ReadArray(request));
  printer.Show(FormatArray(read));
  if (file.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(arrays::Save(read.array, file));
  printer.Show("Saved " + file.string() + ".\n");
  return absl::OkStatus();
}

absl::Status RunView(const CommandText& view, debug::Debugger& debugger, Printer& printer,
                     SourceView& source) {
  if (debugger.is_running()) {
    return absl::FailedPreconditionError("The program is running. Pause it with Ctrl-C.");
  }
  if (view.Is("threads", 1) && view.rest.empty()) return ShowGroups(debugger, printer, source);
  if (!view.rest.empty()) {
    if (view.Is("array", 1)) return ShowArray(debugger, printer, view.rest);
    if (view.Is("warp", 1) || view.Is("block", 1)) {
      return ShowComparison(
          debugger, printer, view.rest,
          view.word[0] == 'w' ? debug::Neighbours::kWarp : debug::Neighbours::kBlock);
    }
  }
  return absl::InvalidArgumentError(
      absl::StrCat("Usage:\n", absl::StripTrailingAsciiWhitespace(kGpuHelp)));
}

}  // namespace

std::optional<absl::Status> TryGpuCommand(const CommandText& command, debug::Debugger& debugger,
                                          Printer& printer, SourceView& source) {
  const CommandText what(command.rest);
  if (command.word == "gpu") return RunView(what, debugger, printer, source);
  if (command.word == "catch" && (what.word == "launch" || what.word == "api-error")) {
    if (!what.rest.empty() && what.rest != "off") {
      return absl::InvalidArgumentError("Usage: catch " + what.word + " [off]");
    }
    return what.word == "launch" ? debugger.BreakOnLaunch(what.rest.empty())
                                 : debugger.BreakOnApiError(what.rest.empty());
  }
  if (command.Is("help", 1) && what.word == "gpu") {
    printer.Show(kGpuHelp);
  } else if (command.Is("info", 1) && what.word == "placement") {
    printer.Show(debugger.DescribePlacement());
  } else {
    return std::nullopt;
  }
  return absl::OkStatus();
}

std::vector<std::string> CompleteGpuCommand(const std::string& typed) {
  std::vector<std::string> lines = {"gpu array", "gpu block", "gpu threads", "gpu warp"};
  std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(typed); });
  return lines;
}

}  // namespace jdbg::console
