#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdint>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include <set>
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/fault_explainer.h"
#include "client/lib/faults/log_filter.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/faults/symbolizer.h"
#include "client/lib/symbols/source_map.h"
#include "client/ops/explain.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"
#include "proto/fields.h"

namespace jdbg::cli {
namespace {

struct SymbolizeFlags {
  std::string file;
  std::vector<std::string> places;
  uint32_t sm = 0;
  StringField source_roots;
};

using faults::Match;

// In a log, a few guesses are enough.
constexpr size_t kMaxGuessesInLog = 3;

std::string FormatMatches(const std::vector<Match>& matches, const std::string& indent) {
  std::string text;
  int rank = 0;
  for (const Match& match : matches) {
    if (match.is_guess()) absl::StrAppend(&text, indent, "guess ", ++rank, ":\n");
    text += faults::FormatMatch(match, match.is_guess() ? indent + "  " : indent);
  }
  return text;
}

// `scatter 0x140` means the same as `scatter+0x140`.
std::vector<std::string> JoinOffsets(const std::vector<std::string>& words) {
  std::vector<std::string> queries;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_name =
        !absl::StrContains(words[i], '+') && !absl::ascii_isdigit(words[i].c_str()[0]);
    queries.push_back(words[i]);
    if (is_name && i + 1 < words.size()) absl::StrAppend(&queries.back(), "+", words[++i]);
  }
  return queries;
}

absl::Status Answer(const SymbolizeFlags& flags, const Invocation& call,
                    faults::Symbolizer& symbolizer, v1::SymbolizeReport& report) {
  for (const std::string& query : JoinOffsets(flags.places)) {
    ASSIGN_OR_RETURN(std::vector<Match> matches, symbolizer.Find(query));
    for (Match& match : matches) match.set_query(query);
    report.mutable_matches()->Add(matches.begin(), matches.end());
    if (!call.json) std::cout << query << "\n" << FormatMatches(matches, "  ");
  }
  return absl::OkStatus();
}

// Every line passes as it is. What it refers to follows it.
void Filter(const Invocation& call, faults::Symbolizer& symbolizer, v1::SymbolizeReport& report) {
  if (isatty(STDIN_FILENO) != 0)
    Tell("paste the output of cuda-gdb or compute-sanitizer, then press Ctrl-D");
  // So that `jdbg symbolize | head` ends without a word.
  std::signal(SIGPIPE, SIG_DFL);
  std::set<std::string> told;
  for (std::string line; std::getline(std::cin, line);) {
    const absl::StatusOr<std::vector<Match>> found = faults::SymbolizeLogLine(symbolizer, line);
    if (!found.ok() && told.insert(std::string(found.status().message())).second)
      Tell(std::string(found.status().message()));
    std::vector<Match> matches = found.value_or(std::vector<Match>());
    if (!matches.empty() && matches.front().is_guess())
      matches.resize(std::min(matches.size(), kMaxGuessesInLog));
    // Without --json one is enough to choose the notes by, however long the log is.
    if (call.json || report.matches().empty())
      report.mutable_matches()->Add(matches.begin(), matches.end());
    if (!call.json) std::cout << line << "\n" << FormatMatches(matches, "    jdbg: ");
  }
  if (report.matches().empty() && told.empty())
    Tell("no line of the input names GPU code of this file");
}

absl::Status SymbolizeCommand(const SymbolizeFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace,
                   call.OpenWorkspace(ToVector(flags.source_roots)));
  ASSIGN_OR_RETURN(
      faults::Symbolizer symbolizer,
      faults::Symbolizer::Open(flags.file, flags.sm,
                               faults::SourceFinder(SourceMap(workspace.source_roots))));
  v1::SymbolizeReport report;
  if (flags.places.empty()) Filter(call, symbolizer, report);
  RETURN_IF_ERROR(Answer(flags, call, symbolizer, report));
  call.PrintJson(report);
  std::cout.flush();
  const auto& matches = report.matches();
  if (std::ranges::any_of(matches, &Match::is_guess)) {
    Tell(
        "a run-time PC does not say where its kernel was loaded, so those are guesses, the most "
        "likely first\nThe "
        "run's dump would make it certain. `jdbg run` takes one.");
  }
  if (!matches.empty() && !matches[0].frames(0).has_location()) Tell(faults::kNoLinesNote);
  if (!symbolizer.disassembly().ok())
    Tell(absl::StrCat("no instructions are shown: ", symbolizer.disassembly().message()));
  return absl::OkStatus();
}

absl::Status ExplainCommand(const v1::ExplainRequest& request, const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::Explanation explanation, ops::Explain(call.caller(), request));
  if (!call.PrintJson(explanation))
    std::cout << faults::FormatExplanation(explanation, PainterFor(STDOUT_FILENO));
  return absl::OkStatus();
}

}  // namespace

void AddFaultCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& request = line.NewFlags<v1::ExplainRequest>();
  CLI::App& explain =
      line.AddPlain(line.root(), "explain", "Explain a GPU dump, or the bundle of a failed run",
                    kTarget | kJson, std::bind_front(ExplainCommand, std::cref(request)));
  explain.add_option("FILE", *request.mutable_file(),
                     "A path on the host, :/a/path on the board, or an id from `jdbg crashes` "
                     "(default: the latest crash)");
  AllowSeveralTargets(explain);
  AddSourceRoots(explain, *request.mutable_source_roots());

  auto& flags = line.NewFlags<SymbolizeFlags>();
  CLI::App& symbolize = line.AddPlain(line.root(), "symbolize",
                                      "Find the source line of a PC or an offset in GPU code",
                                      kJson, std::bind_front(SymbolizeCommand, std::cref(flags)));
  symbolize.add_option("FILE", flags.file, "A cubin, program, library, dump or bundle")->required();
  symbolize.add_option("PLACE", flags.places,
                       "KERNEL+OFFSET, or a PC. With none, it annotates the output of cuda-gdb, "
                       "compute-sanitizer or cuda-memcheck from standard input");
  symbolize.add_option("--sm", flags.sm, "Only the code for this GPU, as in 87")->type_name("N");
  AddSourceRoots(symbolize, flags.source_roots);
}

}  // namespace jdbg::cli
