#include "client/debug/commands/gpu_commands.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/commands/help.h"
#include "client/debug/control/break_command.h"
#include "client/debug/inspect/array_reader.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/gpu_views.h"
#include "client/debug/inspect/types.h"
#include "client/lib/arrays/array.h"
#include "client/lib/arrays/array_files.h"
#include "client/lib/arrays/lanes.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/host_view.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/job/style.h"
#include "client/lib/symbols/names.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

std::string FormatIndex(const Dim3& index) {
  return absl::StrFormat("(%d,%d,%d)", index.x, index.y, index.z);
}

absl::Status ShowGroups(Core& core) {
  ASSIGN_OR_RETURN(const std::vector<ThreadGroup> groups, GroupThreads(core.channel()));
  if (groups.empty()) core.output().Show("No kernel is on the GPU.\n");
  const faults::SourceFinder sources(core.sources().map());
  for (const ThreadGroup& group : groups) {
    const SourceLocation shown =
        group.place.source.value_or(group.called_from.value_or(SourceLocation()));
    v1::SourceLocation location;
    location.set_file(shown.file);
    location.set_line(shown.line);
    const std::string line = sources.Line(location);
    const std::string place =
        shown.file.empty() ? group.place.address
                           : absl::StrCat(Path(shown.file).filename().string(), ":", shown.line);
    core.output().Show(absl::StrFormat(
        "%c %7d in %s at %s%s, from block %s thread %s\n%s", group.has_focus ? '*' : ' ',
        group.count, Shorten(group.kernel), place, group.called_from ? ", in a call" : "",
        FormatIndex(group.first.block), FormatIndex(group.first.thread),
        line.empty() ? "" : absl::StrCat("          ", line, "\n")));
  }
  return absl::OkStatus();
}

absl::Status ShowComparison(Core& core, const std::string& expression, Neighbours neighbours) {
  ASSIGN_OR_RETURN(const Comparison comparison,
                   CompareThreads(core.channel(), expression, neighbours));
  const std::vector<ThreadValue>& values = comparison.values;
  core.output().Show(absl::StrCat(
      expression, " in ", Count(values.size(), "thread"), " of block ",
      FormatIndex(comparison.block), ": ",
      Count(std::ranges::count(values, true, &ThreadValue::is_outlier), "outlier"), "\n"));
  std::vector<arrays::Lane> lanes;
  lanes.reserve(values.size());
  for (const ThreadValue& one : values) {
    lanes.push_back({FormatIndex(one.thread),
                     one.value.value_or(absl::StrCat("<", one.value.status().message(), ">")),
                     one.is_outlier});
  }
  for (const arrays::Lane& row : arrays::CompactLanes(lanes)) {
    const std::string text =
        absl::StrFormat("  %-26s %s%s", row.name, row.value, row.is_outlier ? "  <- outlier" : "");
    core.output().Show(text + "\n",
                       (row.is_outlier ? core.output().paint()(Style::kRed, text) : text) + "\n");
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

std::string FormatArray(const ReadArrayResult& read) {
  const arrays::Array& array = read.array;
  const arrays::Summary summary = arrays::Summarize(array);
  std::string text =
      absl::StrCat(absl::StrJoin(array.shape, " x "), " ", array.type.name(),
                   read.memory.empty() ? ""
                                       : absl::StrCat(" in the ", read.memory, "'s ", read.space,
                                                      read.space.empty() ? "" : " ", "memory"),
                   "\n");
  if (summary.finite > 0) {
    absl::StrAppendFormat(&text, "  Range  %.9g to %.9g, mean %g, %s\n", summary.least,
                          summary.greatest, summary.mean, Count(summary.zeros, "zero"));
  }
  if (array.type.kind != 'f') return text;
  return text + FormatKind("NaN", summary.nans, array) +
         FormatKind("Inf", summary.infinities, array);
}

absl::Status ShowArray(CommandContext& context, std::string words) {
  Core& core = context.core;
  static const LazyRE2 kLastOption = {R"((.*\S)\s+--(size|pitch|type|save)(?:\s+(.*))?)",
                                      RE2::Latin1};
  std::map<std::string, std::string> options;
  for (std::string rest, name, value; RE2::FullMatch(words, *kLastOption, &rest, &name, &value);
       words = rest) {
    if (value.empty()) return absl::InvalidArgumentError("--" + name + " needs a value.");
    options[name] = value;
  }
  ArrayRequest request{.pitch = options["pitch"]};
  ASSIGN_OR_RETURN(request.expression, core.pointers().Reach(words));
  if (!options["size"].empty()) request.sizes = SplitSizes(options["size"]);
  if (!options["type"].empty()) {
    ASSIGN_OR_RETURN(request.type, arrays::NumberType::Named(options["type"]));
  }
  const Path file = context.HostPath(options["save"]);
  if (!file.empty()) RETURN_IF_ERROR(arrays::CheckFileName(file));
  absl::StatusOr<ReadArrayResult> result = ReadArray(
      core.channel(), core.file_reader(), core.subject().scratch_folder / "array", request);
  if (result.status().message() == kNeedsSize)
    return WithNextStep(result.status(), "Give the number of elements, as in --size rows,columns.");
  if (result.status().message() == kNeedsType)
    return WithNextStep(result.status(), "Add --type, as in --type float32.");
  ASSIGN_OR_RETURN(const ReadArrayResult read, std::move(result));
  core.output().Show(FormatArray(read));
  if (file.empty()) return absl::OkStatus();
  if (core.backend().is_replay()) return absl::FailedPreconditionError("A replay writes no file.");
  RETURN_IF_ERROR(arrays::Save(read.array, file));
  core.output().Show("Saved " + file.string() + ".\n");
  return absl::OkStatus();
}

absl::Status CheckStopped(Core& core) {
  if (!core.run().is_running()) return absl::OkStatus();
  return absl::FailedPreconditionError(core.output().shows_stops()
                                           ? "The program is running. Pause it with Ctrl-C."
                                           : "The program is running. Pause it first.");
}

absl::Status CompareAround(CommandContext& context, const std::string& expression,
                           Neighbours neighbours) {
  if (expression.empty()) return RefuseGpuCommand(context, expression);
  RETURN_IF_ERROR(CheckStopped(context.core));
  RETURN_IF_ERROR(context.core.RequireCuda());
  return ShowComparison(context.core, expression, neighbours);
}

absl::Status SetCudaOption(Core& core, const std::string& setting) {
  RETURN_IF_ERROR(core.RequireCuda());
  return core.run().WhilePaused(
      [&] { return core.channel().Capture("set cuda " + setting).status(); });
}

}  // namespace

absl::Status ShowGpuThreads(CommandContext& context, const std::string& arguments) {
  if (!arguments.empty()) return RefuseGpuCommand(context, arguments);
  RETURN_IF_ERROR(CheckStopped(context.core));
  RETURN_IF_ERROR(context.core.RequireCuda());
  return ShowGroups(context.core);
}

absl::Status ShowGpuLaunches(CommandContext& context, const std::string& arguments) {
  if (!arguments.empty()) return RefuseGpuCommand(context, arguments);
  Core& core = context.core;
  v1::Explanation explanation;
  if (!core.backend().AddLaunch(core.run().pid(), faults::SourceFinder(core.sources().map()),
                                explanation)) {
    return absl::FailedPreconditionError(
        "No launch is recorded. That needs a running program that jdbg has started, without "
        "--dump off.");
  }
  core.output().Show(faults::ListLaunches(explanation).empty()
                         ? "No launch is in flight.\n"
                         : faults::FormatExplanation(explanation, Painter(false)));
  return absl::OkStatus();
}

absl::Status ShowGpuWarp(CommandContext& context, const std::string& arguments) {
  return CompareAround(context, arguments, Neighbours::kWarp);
}

absl::Status ShowGpuBlock(CommandContext& context, const std::string& arguments) {
  return CompareAround(context, arguments, Neighbours::kBlock);
}

absl::Status ShowGpuArray(CommandContext& context, const std::string& arguments) {
  if (arguments.empty()) return RefuseGpuCommand(context, arguments);
  RETURN_IF_ERROR(CheckStopped(context.core));
  return ShowArray(context, arguments);
}

absl::Status CatchLaunch(CommandContext& context, const std::string& arguments) {
  static const LazyRE2 kForm = {R"(([A-Za-z_][\w:]{0,400})(?:\s+([1-9]\d{0,8}))?)"};
  Core& core = context.core;
  if (arguments.empty()) return BreakOnLaunch(core, true);
  std::string kernel;
  std::string count;
  if (!RE2::FullMatch(arguments, *kForm, &kernel, &count))
    return Usage("catch launch [off], or catch launch KERNEL [N]");
  if (arguments != "off") return core.launch_stops().Catch(kernel, std::atoi(count.c_str()));
  RETURN_IF_ERROR(core.launch_stops().Catch("", 0));
  return core.subject().is_cuda ? BreakOnLaunch(core, false) : absl::OkStatus();
}

absl::Status FocusOnPixel(CommandContext& context, const std::string& arguments) {
  Core& core = context.core;
  const std::optional<BreakCommand> command = BreakCommand::Parse("break pixel " + arguments);
  const std::optional<ThreadChoice> choice =
      command ? ThreadChoice::Of(command->condition) : std::nullopt;
  if (!choice) return Usage("gpu pixel X[,Y[,Z]]");
  RETURN_IF_ERROR(CheckStopped(core));
  RETURN_IF_ERROR(core.RequireCuda());
  ASSIGN_OR_RETURN(const mi::Value kernels, core.channel().Call("-cuda-info-kernels"));
  for (const mi::Value& row : kernels["InfoCudaKernelsTable"]["body"].items) {
    if (row["current"].text != "*") continue;
    const Dim3 size = DecodeDim3(row["blockDim"]).value_or(Dim3());
    const std::string place =
        absl::StrCat("block ", FormatIndex(choice->Block({}, size).value_or(Dim3())), " thread ",
                     FormatIndex(choice->Thread(size)));
    if (core.channel().Type({"cuda " + place}).ok()) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat("That is ", place, ", which is not on the GPU now. `break LOCATION pixel ",
                     arguments, "` stops in it."));
  }
  return absl::FailedPreconditionError("The selected thread is not a GPU thread.");
}

absl::Status CatchApiError(CommandContext& context, const std::string& arguments) {
  if (!arguments.empty() && arguments != "off") return Usage("catch api-error [off]");
  return BreakOnApiError(context.core, arguments.empty());
}

absl::Status BreakOnLaunch(Core& core, bool is_on) {
  return core.run().WhilePaused([&] { return core.launch_stops().CatchEach(is_on); });
}

absl::Status BreakOnApiError(Core& core, bool is_on) {
  return SetCudaOption(core, is_on ? "api_failures stop" : "api_failures ignore");
}

}  // namespace jdbg::debug
