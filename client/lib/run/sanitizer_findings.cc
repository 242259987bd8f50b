#include "client/lib/run/sanitizer_findings.h"

#include <optional>
#include "absl/strings/str_cat.h"
#include "client/lib/faults/fault_input.h"
#include "client/lib/faults/finding_list.h"
#include "client/lib/faults/symbolizer.h"
#include "client/lib/run/board_symbols.h"

namespace jdbg {
namespace {

absl::Status AddAllocations(AgentClient& agent, const std::string& on_board,
                            const FailureOptions& options,
                            std::vector<v1::SanitizerFinding>& findings) {
  ASSIGN_OR_RETURN(const UnnamedFile copy, UnnamedFile::Create());
  RETURN_IF_ERROR(agent.DownloadTo(on_board, copy.path()));
  ASSIGN_OR_RETURN(const recorder::Reader recording, faults::ReadRecording(copy.path()));
  v1::Explanation launches;
  if (!recording.Launches().empty())
    *launches.add_launches_in_flight() = recording.Describe(*recording.Launches().back());
  FetchMissingSymbols(agent, launches, options.symbols);
  faults::HostFrames frames(options.sources, options.symbols);
  faults::AddAllocations(recording, frames, findings);
  return absl::OkStatus();
}

absl::StatusOr<faults::Symbolizer> OpenProgram(AgentClient& agent, const Path& program,
                                               const FailureOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<BoardFile> files, agent.Identify({program}));
  const std::optional<Path> copy = options.symbols.FindOriginal(files.front().build_id(), 0);
  if (!copy) return absl::NotFoundError("it was not deployed from here");
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe({}));
  return faults::Symbolizer::Open(*copy, board.gpus().empty() ? 0 : board.gpus(0).sm(),
                                  options.sources);
}

}  // namespace

absl::StatusOr<faults::SanitizerReport> ReadFindings(AgentClient& agent, const Launch& launch,
                                                     const RunResult& result,
                                                     const FailureOptions& options) {
  const v1::Evidence& evidence = result.evidence.value_or(v1::Evidence());
  std::optional<absl::StatusOr<faults::Symbolizer>> code;
  const auto find_line = [&](const std::string& kernel, uint64_t offset) {
    if (!code) code = OpenProgram(agent, launch.program, options);
    const std::vector<faults::Match> matches =
        code->ok() ? (*code)->FindOffset(kernel, offset).value_or(std::vector<faults::Match>())
                   : std::vector<faults::Match>();
    if (matches.size() != 1) return std::vector<v1::Frame>();
    return std::vector<v1::Frame>(matches[0].frames().begin(), matches[0].frames().end());
  };
  faults::SanitizerReport report =
      faults::ReadSanitizerLog(evidence.sanitizer_log(), options.sources, find_line);
  if (!report.failure.empty() && !result.timed_out && !result.was_cancelled) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the sanitizer does not work on '", agent.target().name(), "': ", report.failure,
        "\n`jdbg doctor` checks the groups and libraries that it needs."));
  }
  if (!report.findings.empty() && !evidence.recording().empty() &&
      !AddAllocations(agent, evidence.recording(), options, report.findings).ok())
    report.notes.emplace_back("The recording of the allocations could not be read.");
  return report;
}

}  // namespace jdbg
