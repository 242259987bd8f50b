#include "client/lib/run/failure_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/zstd.h"
#include "client/lib/faults/bundle.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/fault_input.h"
#include "client/lib/faults/finding_list.h"
#include "client/lib/faults/host_frames.h"
#include "client/lib/faults/host_view.h"
#include "client/lib/faults/refusal.h"
#include "client/lib/run/board_symbols.h"
#include "client/lib/run/sanitizer_findings.h"
#include "client/lib/symbols/disassembler.h"
#include "client/lib/target/board_tool.h"
#include "proto/fields.h"
#include "proto/rewrite.h"

namespace jdbg {
namespace {

v1::RunRecord DescribeRun(const std::string& target, const Launch& launch,
                          const RunResult& result) {
  const v1::Evidence& evidence = result.evidence.value_or(v1::Evidence());
  v1::RunRecord run;
  run.set_record(evidence.run().record());
  run.set_target(target);
  run.set_program(Printable(launch.program.string()));
  for (const std::string& argument : launch.arguments) run.add_arguments(Printable(argument));
  run.set_outcome(result.outcome);
  run.set_time(Timestamp(absl::Now()));
  *run.mutable_identity() = evidence.board().identity();
  *run.mutable_telemetry() = evidence.board().telemetry();
  *run.mutable_changes() = result.changes;
  *run.mutable_gpu_errors() = evidence.gpu_errors();
  return run;
}

v1::Bundle MakeBundle(const v1::Evidence& evidence, const faults::SanitizerReport& sanitizer,
                      v1::RunRecord run) {
  v1::Bundle bundle;
  *bundle.mutable_mapped() = evidence.mapped();
  *bundle.mutable_host_memory() = evidence.host_memory();
  *bundle.mutable_build_ids() = evidence.build_ids();
  *bundle.mutable_notes() = evidence.notes();
  bundle.mutable_notes()->Add(sanitizer.notes.begin(), sanitizer.notes.end());
  bundle.mutable_explanation()->mutable_findings()->Add(sanitizer.findings.begin(),
                                                        sanitizer.findings.end());
  *bundle.mutable_explanation()->mutable_run() = std::move(run);
  // That is only the sanitizer's way to stop the kernel.
  if (!sanitizer.findings.empty()) bundle.mutable_explanation()->mutable_run()->clear_gpu_errors();
  if (evidence.has_cpu_crash())
    *bundle.mutable_explanation()->mutable_cpu_crash() = evidence.cpu_crash();
  *bundle.mutable_explanation()->mutable_cpu_threads() = evidence.cpu_threads();

  return bundle;
}

absl::StatusOr<faults::BundleParts> FetchParts(AgentClient& agent, const RunResult& result,
                                               const Secrets& secrets) {
  const v1::Evidence& evidence = result.evidence.value_or(v1::Evidence());
  faults::BundleParts parts;
  RETURN_IF_ERROR(parts.AddText(faults::kBundleOutput, secrets.Hide(result.last_output)));
  const std::string log = secrets.Hide(absl::StrJoin(evidence.kernel_log(), "\n"));
  RETURN_IF_ERROR(parts.AddText(faults::kBundleKernelLog, log.empty() ? "" : log + "\n"));
  for (const auto& [on_board, name] : {std::pair{evidence.gpu_dump(), faults::kBundleGpuDump},
                                       {evidence.cpu_core(), faults::kBundleCpuCore},
                                       {evidence.recording(), faults::kBundleRecording}}) {
    // The findings have all that a sanitizer's recording tells.
    if (on_board.empty() || evidence.has_sanitizer_log()) continue;
    ASSIGN_OR_RETURN(const Path copy, parts.Add(name));
    RETURN_IF_ERROR(
        WithNextStep(agent.DownloadTo(on_board, copy),
                     "The dump is still on the board: jdbg explain " + ShellQuote(":" + on_board)));
  }
  return parts;
}

absl::Status HideSecretsInDump(const Path& packed, const Secrets& secrets,
                               const v1::Evidence& evidence) {
  ASSIGN_OR_RETURN(const UnnamedFile dump, UnnamedFile::Create());
  RETURN_IF_ERROR(DecompressFile(packed, dump.path(), UINT64_MAX));
  RETURN_IF_ERROR(secrets.HideInMemory(dump.path(), ToVector(evidence.environment())));
  return CompressFile(dump.path(), packed);
}

// A dump that cannot be cleaned is left out.
void HideSecretsInDumps(const Secrets& secrets, const v1::Evidence& evidence,
                        faults::BundleParts& parts, v1::Bundle& bundle) {
  for (const char* name :
       {faults::kBundleGpuDump, faults::kBundleCpuCore, faults::kBundleRecording}) {
    if (parts.Find(name).empty()) continue;
    const absl::Status hidden = HideSecretsInDump(parts.Find(name), secrets, evidence);
    if (hidden.ok()) continue;
    parts.Remove(name);
    bundle.add_notes(Printable(absl::StrCat(
        "The dump is left out, because its secrets could not be removed: ", hidden.message())));
  }
}

absl::Status AddExplanation(AgentClient& agent, const faults::FaultInput& input,
                            const FailureOptions& options, v1::Bundle& bundle) {
  const SpareDisassembler spare(std::bind_front(DisassembleOnBoard, std::ref(agent)));
  ASSIGN_OR_RETURN(*bundle.mutable_explanation(), input.Explain(options.sources, options.symbols));
  if (FetchMissingSymbols(agent, bundle.explanation(), options.symbols)) {
    ASSIGN_OR_RETURN(*bundle.mutable_explanation(),
                     input.Explain(options.sources, options.symbols));
  }
  return absl::OkStatus();
}

absl::Status Report(AgentClient& agent, const RunResult& result, const FailureOptions& options,
                    const Secrets& secrets, v1::Bundle bundle, Diagnosis& diagnosis) {
  ASSIGN_OR_RETURN(faults::BundleParts parts, FetchParts(agent, result, secrets));
  const faults::FaultInput input = faults::FaultInput::FromParts(bundle, parts);
  RETURN_IF_ERROR(AddExplanation(agent, input, options, bundle));
  if (options.checked) faults::ListFault(*bundle.mutable_explanation());
  HideSecrets(secrets, bundle);
  diagnosis.explanation = bundle.explanation();
  diagnosis.gpu_faulted |= bundle.explanation().has_fault();

  // The user has just typed the command.
  v1::Explanation shown = bundle.explanation();
  shown.mutable_run()->clear_program();
  agent.job().ShowOutput("\n" + faults::FormatExplanation(shown, agent.job().reporter().paint) +
                         "\n");

  RETURN_IF_ERROR(MakeFolders(options.bundle.parent_path()));
  if (!options.is_bundle_private)
    HideSecretsInDumps(secrets, result.evidence.value_or(v1::Evidence()), parts, bundle);
  RETURN_IF_ERROR(faults::WriteBundle(bundle, parts, options.bundle));
  diagnosis.bundle = options.bundle;
  agent.job().Tell(absl::StrCat("saved ", options.bundle.string(), "\n`jdbg explain` ",
                                input.dump().empty() ? "opens" : "and `jdbg debug --core` open",
                                " it, on any machine."));
  return absl::OkStatus();
}

void AddRefusals(AgentClient& agent, const v1::Evidence& evidence, const FailureOptions& options,
                 v1::Explanation& explanation) {
  if (evidence.refused_launches().empty()) return;
  *explanation.mutable_refused_launches() = evidence.refused_launches();
  FetchMissingSymbols(agent, explanation, options.symbols);
  faults::HostFrames frames(options.sources, options.symbols);
  for (v1::RefusedLaunch& refusal : *explanation.mutable_refused_launches()) {
    frames.Resolve(*refusal.mutable_launch());
    refusal.set_reason(faults::ExplainRefusal(refusal));
    if (faults::FallsBack(refusal)) refusal.set_fails_run(false);
  }
}

// For a run that has passed all the same.
void WarnOfRefusals(const Job& job, const v1::Explanation& explanation) {
  for (const v1::RefusedLaunch& refusal : explanation.refused_launches()) {
    const v1::HostLaunch& launch = refusal.launch();
    job.Warn(absl::StrCat(
        faults::FormatTitle(refusal),
        launch.has_location() ? " at " + faults::FormatLocation(launch.location()) : "",
        "; other launches of it, or in its place, ran\n", refusal.reason()));
  }
}

// A record may be days old, and the CPU's debug information does not say which text it was built
// of.
void NoteLaterEdit(v1::Explanation& explanation) {
  const Path file = explanation.cpu_crash().source().path();
  absl::Time crash;
  if (absl::ParseTime(absl::RFC3339_full, explanation.run().time(), &crash, nullptr) &&
      Lstat(file).st_mtim.tv_sec > absl::ToTimeT(crash))
    explanation.mutable_cpu_crash()->mutable_source()->set_changed_after_build(true);
}

}  // namespace

absl::Status FetchRecord(AgentClient& agent, const v1::Evidence& evidence,
                         const FailureOptions& options) {
  constexpr size_t kJournalLinesShown = 12;
  Secrets secrets({CurrentEnvironment(), agent.login_environment()});
  secrets.AddFromWords(ToVector(evidence.run().arguments()));
  v1::RunRecord run = evidence.run();
  run.set_target(agent.target().name());
  *run.mutable_identity() = evidence.board().identity();
  *run.mutable_telemetry() = evidence.board().telemetry();
  *run.mutable_gpu_errors() = evidence.gpu_errors();
  const std::vector<std::string> journal = SplitLines(Printable(WithoutColours(evidence.output())));
  run.mutable_journal()->Add(
      journal.end() - static_cast<ptrdiff_t>(std::min(journal.size(), kJournalLinesShown)),
      journal.end());
  v1::Bundle bundle = MakeBundle(evidence, {}, std::move(run));
  AddRefusals(agent, evidence, options, *bundle.mutable_explanation());
  ASSIGN_OR_RETURN(
      faults::BundleParts parts,
      FetchParts(agent, {.evidence = evidence, .last_output = evidence.output()}, secrets));
  RETURN_IF_ERROR(
      AddExplanation(agent, faults::FaultInput::FromParts(bundle, parts), options, bundle));
  NoteLaterEdit(*bundle.mutable_explanation());
  HideSecrets(secrets, bundle);
  RETURN_IF_ERROR(MakeFolders(options.bundle.parent_path()));
  return faults::WriteBundle(bundle, parts, options.bundle);
}

absl::StatusOr<Diagnosis> Diagnose(AgentClient& agent, const Launch& launch,
                                   const RunResult& result, const FailureOptions& options,
                                   const Secrets& secrets) {
  const v1::Evidence& evidence = result.evidence.value_or(v1::Evidence());
  const absl::StatusOr<faults::SanitizerReport> read =
      options.checked ? *options.checked : ReadFindings(agent, launch, result, options);
  if (!read.ok()) return absl::Status(read.status().code(), secrets.Hide(read.status().message()));
  const faults::SanitizerReport& sanitizer = *read;
  v1::Bundle bundle =
      MakeBundle(evidence, sanitizer, DescribeRun(agent.target().name(), launch, result));
  AddRefusals(agent, evidence, options, *bundle.mutable_explanation());
  HideSecrets(secrets, bundle);
  Diagnosis diagnosis{.explanation = bundle.explanation(),
                      .gpu_faulted = evidence.gpu_faulted() || !evidence.gpu_errors().empty()};
  const auto& refusals = diagnosis.explanation.refused_launches();
  const bool has_only_fallbacks = !refusals.empty() && result.code == 0 &&
                                  std::ranges::none_of(refusals, &v1::RefusedLaunch::fails_run);
  const bool is_clean = (evidence.has_sanitizer_log() || has_only_fallbacks) &&
                        sanitizer.findings.empty() && !diagnosis.gpu_faulted &&
                        !evidence.has_cpu_crash();
  if (is_clean) {
    for (const std::string& note : bundle.notes()) agent.job().Warn(note);
    WarnOfRefusals(agent.job(), diagnosis.explanation);
  }
  if (!result.evidence || is_clean) return diagnosis;
  const absl::Status reported =
      Report(agent, result, options, secrets, std::move(bundle), diagnosis);
  if (!reported.ok()) {
    agent.job().Warn(
        absl::StrCat(diagnosis.gpu_faulted ? "the GPU faulted, but " : "", reported.message()));
    diagnosis.explanation.add_notes(Printable(secrets.Hide(reported.message())));
  }
  return diagnosis;
}

}  // namespace jdbg
