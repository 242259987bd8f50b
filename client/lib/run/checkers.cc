#include "client/lib/run/checkers.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/lib/faults/finding_list.h"
#include "client/lib/run/sanitizer_findings.h"
#include "recorder/check_limits.h"

namespace jdbg {
namespace {

bool IsClean(const RunResult& result) {
  const v1::Evidence& evidence = result.evidence.value_or(v1::Evidence());
  return result.code == 0 && !evidence.gpu_faulted() && evidence.gpu_errors().empty() &&
         std::ranges::none_of(evidence.refused_launches(), &v1::RefusedLaunch::fails_run);
}

class SanitizerRuns {
 public:
  SanitizerRuns(AgentClient& agent, Launch launch, RunOptions options,
                const FailureOptions& failure, RunResult guarded)
      : agent_(agent),
        launch_(std::move(launch)),
        options_(std::move(options)),
        failure_(failure),
        judged_(std::move(guarded)) {
    launch_.variables.erase(recorder::kChecksVariable);
    // Only --guard can give PyTorch's graphs memory without its cache.
    if (std::ranges::count(judged_.check_limits.notes(), recorder::kPyTorchGraphNote) != 0)
      launch_.variables.erase(recorder::kNoTorchCacheVariable);
    // The first run has said if they are unseen.
    options_.catch_faults->set_accepts_unseen_faults(true);
  }

  bool is_cancelled() const { return judged_.was_cancelled || agent_.job().is_cancelled(); }

  absl::Status Run(const std::string& tool, ProgramIo& io) {
    RETURN_IF_ERROR(io.Rewind());
    options_.catch_faults->set_sanitizer(tool);
    absl::StatusOr<RunResult> ran = RunProgram(agent_, launch_, options_, io);
    if (absl::IsNotFound(ran.status())) {
      lacking_.push_back(tool);
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(ran.status());
    ASSIGN_OR_RETURN(faults::SanitizerReport report, ReadFindings(agent_, launch_, *ran, failure_));
    for (const std::string& note : report.notes) AddNote(note);
    if (ran->evidence) {
      for (const std::string& note : ran->evidence->notes()) AddNote(note);
      ran->evidence->clear_notes();
    }
    if (report.saw_no_cuda && judged_.unchecked_reason.empty())
      judged_.unchecked_reason = tool +
                                 " saw no CUDA call\nCheck that the program does the same in each "
                                 "run, and that the sanitizer is of the board's CUDA version.";
    if (ran->timed_out) AddNote(tool + " had not finished at the timeout.");
    const bool has_news = !report.findings.empty() || (findings_.empty() && !IsClean(*ran));
    for (v1::SanitizerFinding& finding : report.findings)
      faults::MergeByLine(std::move(finding), tool, findings_);
    judged_.was_cancelled |= ran->was_cancelled;
    if (has_news && (IsClean(judged_) || (!judged_.evidence && !findings_.empty())))
      Adopt(tool, *std::move(ran));
    return absl::OkStatus();
  }

  // `failed` is what kept a sanitizer from running. Findings count all the same.
  absl::StatusOr<JudgedRun> Finish(const Launch& launch, const absl::Status& failed) {
    if (findings_.empty() && IsClean(judged_)) RETURN_IF_ERROR(failed);
    if (!failed.ok()) AddNote(Printable(absl::StrCat("Not every checker ran: ", failed.message())));
    if (!lacking_.empty()) {
      AddNote(absl::StrCat("The board lacks ", absl::StrJoin(lacking_, ", "),
                           ". They are in the package cuda-sanitizer-VERSION."));
    }
    FailureOptions failure = failure_;
    failure.checked = {.findings = {findings_.begin(), findings_.end()}};
    return Judge(agent_, launch, judged_, failure);
  }

 private:
  void AddNote(const std::string& note) {
    if (std::ranges::count(judged_.check_limits.notes(), note) == 0)
      judged_.check_limits.add_notes(note);
  }

  void Adopt(const std::string& tool, RunResult ran) {
    ran.outcome += " under " + tool;
    ran.check_limits = judged_.check_limits;
    ran.unchecked_reason = judged_.unchecked_reason;
    judged_ = std::move(ran);
  }

  AgentClient& agent_;
  Launch launch_;
  RunOptions options_;
  const FailureOptions& failure_;
  // The first run that went wrong, or else the first of all.
  RunResult judged_;
  faults::Findings findings_;
  std::vector<std::string> lacking_;
};

}  // namespace

absl::StatusOr<JudgedRun> RunEveryChecker(AgentClient& agent, const Launch& launch,
                                          const RunOptions& run, const FailureOptions& failure,
                                          ProgramIo& io) {
  constexpr std::array kTools = {"memcheck", "racecheck", "initcheck", "synccheck"};
  size_t count = 0;
  const auto announce = [&](const char* checker) {
    agent.job().Tell(absl::StrCat("check ", ++count, " of ", kTools.size() + 1, ": ", checker));
  };
  announce(recorder::kGuardCheck);
  ASSIGN_OR_RETURN(RunResult guarded, RunProgram(agent, launch, run, io));
  SanitizerRuns runs(agent, launch, run, failure, std::move(guarded));
  absl::Status failed;
  for (const char* tool : kTools) {
    if (runs.is_cancelled() || !failed.ok()) break;
    announce(tool);
    failed = runs.Run(tool, io);
  }
  ASSIGN_OR_RETURN(JudgedRun judged, runs.Finish(launch, failed));
  if (const size_t findings = judged.result.explanation().findings_size(); findings != 0) {
    agent.job().Tell(Count(findings, "finding"));
  } else if (judged.result.verdict() == v1::TestResult::PASSED && judged.unchecked_reason.empty()) {
    agent.job().Tell("no findings");
  }
  return judged;
}

}  // namespace jdbg
