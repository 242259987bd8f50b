#include "client/lib/run/verdict.h"

#include <re2/re2.h>

#include <algorithm>
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "client/lib/faults/check_finding.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/host_view.h"
#include "proto/fields.h"
#include "proto/rewrite.h"

namespace jdbg {
namespace {

using Result = v1::TestResult;

// A bundle has more. CI pages choke on much.
constexpr size_t kReportedOutputBytes = size_t{64} << 10;

std::string AsReportedText(absl::string_view output) {
  const size_t cut = output.size() - std::min(output.size(), kReportedOutputBytes);
  const std::string end = absl::StrReplaceAll(output.substr(cut), {{"\r\n", "\n"}});
  const auto printable = [](std::string* text, absl::string_view part) {
    *text += Printable(part);
  };
  return (cut > 0 ? "[earlier output is left out]\n" : "") +
         absl::StrJoin(absl::StrSplit(end, '\t'), "\t", printable);
}

// The first file and line that `pattern` finds, or an empty location.
v1::SourceLocation FindLocation(const std::string& output, const RE2& pattern) {
  v1::SourceLocation location;
  if (uint32_t line = 0; RE2::PartialMatch(output, pattern, location.mutable_file(), &line))
    location.set_line(line);
  return location;
}

// The likeliest first.
std::vector<v1::SourceLocation> Suspects(const Result& result) {
  const v1::Explanation& explanation = result.explanation();
  // A kernel's assert prints its line, which is better than that of its launch.
  static const LazyRE2 kGpuAssert = {R"((?m)^([^:\n]+):(\d+): .*: block: \[.*Assertion .* failed)"};
  const v1::SourceLocation gpu_assert = FindLocation(result.output(), *kGpuAssert);
  std::vector<v1::SourceLocation> suspects = {explanation.fault().location()};
  for (const v1::SanitizerFinding& finding : explanation.findings()) {
    suspects.push_back(finding.location());
    if (absl::StrContains(finding.title(), "assert")) suspects.push_back(gpu_assert);
    if (!finding.launch_frames().empty()) suspects.push_back(finding.launch_frames(0).location());
  }
  suspects.push_back(gpu_assert);
  // Those at a barrier only wait for the others.
  for (const v1::ThreadGroup& group : explanation.thread_groups()) {
    if (!group.at_barrier()) suspects.push_back(group.frame().location());
  }
  for (const v1::HostLaunch* launch : faults::ListLaunches(explanation))
    suspects.push_back(launch->location());
  if (explanation.cpu_crash().signal() != 0) suspects.push_back(explanation.cpu_crash().location());
  for (const v1::RefusedLaunch& refusal : explanation.refused_launches()) {
    if (refusal.fails_run()) suspects.push_back(refusal.launch().location());
  }
  for (const v1::CpuThreadGroup& group : explanation.cpu_threads())
    suspects.push_back(group.location());
  // As GoogleTest, Catch2, doctest and assert name a failed check.
  static const LazyRE2 kFailedCheck = {
      R"((?m)^(?:\S+: )?([^:\n]+):(\d+): (?:Failure$|FAILED:|(?:FATAL )?ERROR:|.*Assertion .* failed))"};
  suspects.push_back(FindLocation(result.output(), *kFailedCheck));
  return suspects;
}

void Blame(const faults::SourceFinder& sources, Result& result) {
  for (const v1::SourceLocation& suspect : Suspects(result)) {
    const std::optional<v1::SourceExcerpt> excerpt = sources.Excerpt(suspect);
    if (!excerpt) continue;
    result.mutable_location()->set_file(excerpt->path());
    result.mutable_location()->set_line(suspect.line());
    *result.mutable_source() = *excerpt;
    return;
  }
}

void Decide(const RunResult& run, const Diagnosis& diagnosis, Result& result) {
  const v1::Explanation& explanation = diagnosis.explanation;
  const auto decide = [&](Result::Verdict verdict, int code, const std::string& summary) {
    result.set_verdict(verdict);
    result.set_exit_code(code);
    result.set_summary(summary);
  };
  const auto refusal =
      std::ranges::find_if(explanation.refused_launches(), &v1::RefusedLaunch::fails_run);
  // A program may well exit 0 after its kernel has faulted.
  if (!explanation.findings().empty()) {
    decide(Result::SANITIZER_FINDING, kExitGpuFault, faults::FormatTitle(explanation.findings(0)));
  } else if (diagnosis.gpu_faulted) {
    decide(Result::GPU_FAULT, kExitGpuFault,
           explanation.has_fault() ? faults::FormatTitle(explanation.fault()) : "the GPU faulted");
  } else if (run.timed_out) {
    decide(Result::TIMED_OUT, run.code, run.outcome);
  } else if (run.was_cancelled) {
    decide(Result::NOT_RUN, run.code, "was cancelled");
  } else if (!run.out_of_memory.empty() && run.code != 0) {
    decide(Result::CRASHED, run.code, "out of memory: " + run.out_of_memory);
  } else if (run.signal != 0) {
    const std::string& description = explanation.cpu_crash().description();
    decide(Result::CRASHED, run.code, description.empty() ? run.outcome : description);
  } else if (run.code == 0 && refusal != explanation.refused_launches().end()) {
    decide(Result::GPU_FAULT, kExitGpuFault, faults::FormatTitle(*refusal));
  } else {
    decide(run.code == 0 ? Result::PASSED : Result::FAILED, run.code, run.outcome);
  }
}

// A test that faults on purpose passes if it does so, and only then.
void ApplyExpectation(const std::string& expected, Result& result) {
  const bool has_faulted = result.verdict() == Result::GPU_FAULT ||
                           result.verdict() == Result::SANITIZER_FINDING ||
                           result.verdict() == Result::CRASHED;
  if (has_faulted && absl::StrContains(absl::StrReplaceAll(result.summary(), {{" void ", " "}}),
                                       absl::StrReplaceAll(expected, {{" void ", " "}}))) {
    result.set_verdict(Result::PASSED);
    result.set_exit_code(0);
    result.add_notes("It faulted as expected: " + result.summary());
    result.set_summary("faulted as expected");
  } else if (has_faulted) {
    result.add_notes(Printable(absl::StrCat("JDBG_EXPECT_FAULT is '", expected,
                                            "', which is not part of '", result.summary(), "'.")));
  } else if (result.verdict() == Result::PASSED) {
    result.set_verdict(Result::FAILED);
    result.set_exit_code(1);
    result.set_summary("it did not fault, though JDBG_EXPECT_FAULT is set");
    result.add_notes("It did not fault, though JDBG_EXPECT_FAULT is set.");
  }
}

}  // namespace

absl::StatusOr<JudgedRun> RunAndJudge(AgentClient& agent, const Launch& launch,
                                      const RunOptions& run, const FailureOptions& failure,
                                      ProgramIo& io) {
  ASSIGN_OR_RETURN(const RunResult ran, RunProgram(agent, launch, run, io));
  return Judge(agent, launch, ran, failure);
}

absl::StatusOr<JudgedRun> Judge(AgentClient& agent, const Launch& launch, const RunResult& ran,
                                const FailureOptions& failure) {
  Secrets secrets({CurrentEnvironment(), agent.login_environment(), launch.variables});
  secrets.AddFromWords(launch.arguments);
  secrets.AddFromWords(failure.other_words);
  if (ran.evidence) secrets.AddFromWords(ToVector(ran.evidence->environment()));
  ASSIGN_OR_RETURN(const Diagnosis diagnosis, Diagnose(agent, launch, ran, failure, secrets));
  Result result;
  result.set_name(Printable(launch.program.filename().string()));
  result.set_target(agent.target().name());
  result.set_seconds(absl::ToDoubleSeconds(ran.duration));
  result.set_runs(1);
  result.set_output(AsReportedText(secrets.Hide(WithoutColours(secrets.Hide(ran.last_output)))));
  *result.mutable_explanation() = diagnosis.explanation;
  if (ran.had_strays && launch.is_test)
    result.add_notes("The processes that it left running were ended with it.");
  if (!ran.out_of_memory.empty() && ran.code == 0)
    result.add_notes("The board ran out of memory: " + ran.out_of_memory);
  for (const std::string& note : faults::DescribeLimits(ran.check_limits)) result.add_notes(note);
  Decide(ran, diagnosis, result);
  if (const std::string expected = ValueOf(launch.variables, "JDBG_EXPECT_FAULT");
      !expected.empty())
    ApplyExpectation(expected, result);
  if (result.verdict() != Result::PASSED) Blame(failure.sources, result);
  HideSecrets(secrets, result);
  // A path that is hidden in part would lead nowhere.
  result.set_bundle(Printable(diagnosis.bundle.string()));
  return JudgedRun{std::move(result), ran.start, ran.was_cancelled, ran.unchecked_reason};
}

void MarkIfUnchecked(const std::string& unchecked_reason, v1::TestResult& result) {
  if (unchecked_reason.empty() || result.verdict() != Result::PASSED) return;
  const std::pair<std::string, std::string> lines =
      absl::StrSplit(unchecked_reason, absl::MaxSplits('\n', 1));
  result.set_verdict(Result::UNCHECKED);
  result.set_summary(lines.first);
  result.add_notes(lines.second);
}

v1::TestResult NotRun(const std::string& name, const absl::Status& error) {
  Result result;
  result.set_name(Printable(name));
  result.set_exit_code(kExitFailed);
  const std::pair<std::string, std::string> lines = absl::StrSplit(
      Printable(Secrets({CurrentEnvironment()}).Hide(error.message())), absl::MaxSplits('\n', 1));
  result.set_summary(lines.first);
  if (!lines.second.empty()) result.add_notes(lines.second);
  return result;
}

}  // namespace jdbg
