#include <unistd.h>

#include <csignal>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/fault_explainer.h"
#include "client/lib/faults/log_filter.h"

namespace jdbg::cli {
namespace {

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

absl::Status Answer(const Arguments& arguments, faults::Symbolizer& symbolizer,
                    v1::SymbolizeReport& report) {
  for (const std::string& query : JoinOffsets(arguments.places)) {
    ASSIGN_OR_RETURN(std::vector<Match> matches, symbolizer.Find(query));
    for (Match& match : matches) match.set_query(query);
    report.mutable_matches()->Add(matches.begin(), matches.end());
    if (!arguments.json) std::cout << query << "\n" << FormatMatches(matches, "  ");
  }
  return absl::OkStatus();
}

// Every line passes as it is. What it refers to follows it.
void Filter(const Arguments& arguments, faults::Symbolizer& symbolizer,
            v1::SymbolizeReport& report) {
  if (isatty(STDIN_FILENO) != 0)
    Tell("paste the output of cuda-gdb or compute-sanitizer, then press Ctrl-D");
  // So that `jdbg symbolize | head` ends without a word.
  std::signal(SIGPIPE, SIG_DFL);
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<Match> matches = faults::SymbolizeLogLine(symbolizer, line);
    if (!matches.empty() && matches.front().is_guess())
      matches.resize(std::min(matches.size(), kMaxGuessesInLog));
    // Without --json one is enough to choose the notes by, however long the log is.
    if (arguments.json || report.matches().empty())
      report.mutable_matches()->Add(matches.begin(), matches.end());
    if (!arguments.json) std::cout << line << "\n" << FormatMatches(matches, "    jdbg: ");
  }
}

}  // namespace

absl::Status ExplainCommand(const Context& context) {
  ASSIGN_OR_RETURN(const faults::FaultInput input, context.OpenFaultInput(context.arguments.file));
  ASSIGN_OR_RETURN(const v1::Explanation explanation, context.Explain(input));
  if (!context.PrintJson(explanation)) {
    std::cout << faults::FormatExplanation(explanation, Painter::For(STDOUT_FILENO));
  }
  return absl::OkStatus();
}

absl::Status SymbolizeCommand(const Context& context) {
  const Arguments& arguments = context.arguments;
  ASSIGN_OR_RETURN(faults::Symbolizer symbolizer,
                   faults::Symbolizer::Open(arguments.file, arguments.sm,
                                            faults::SourceFinder(SourceMap(context.source_roots))));
  v1::SymbolizeReport report;
  if (arguments.places.empty()) Filter(arguments, symbolizer, report);
  RETURN_IF_ERROR(Answer(arguments, symbolizer, report));
  context.PrintJson(report);
  std::cout.flush();
  const auto& matches = report.matches();
  if (std::ranges::any_of(matches, &Match::is_guess)) {
    Tell(
        "a run-time PC does not say where its kernel was loaded, so those are guesses, the "
        "likeliest first\nThe "
        "run's dump would make it certain. `jdbg run` takes one.");
  }
  if (!matches.empty() && !matches[0].frames(0).has_location()) Tell(faults::kNoLinesNote);
  if (!symbolizer.disassembly().ok())
    Tell(absl::StrCat("no instructions are shown: ", symbolizer.disassembly().message()));
  return absl::OkStatus();
}

}  // namespace jdbg::cli
