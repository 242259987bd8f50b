#include "client/ops/report_writer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/fd.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/reports/junit.h"
#include "client/lib/run/runner.h"
#include "client/lib/run/verdict.h"
#include "proto/rewrite.h"

namespace jdbg::ops {
namespace {

// In place, since it may be /dev/stdout or a pipe.
absl::Status WriteJunit(const Path& file, const std::string& text) {
  RETURN_IF_ERROR(MakeFolders(std::filesystem::absolute(file).parent_path()));
  ASSIGN_OR_RETURN(const Fd junit, OpenFile(file, O_WRONLY | O_CREAT | O_TRUNC));
  return WriteAll(junit.get(), text) ? absl::OkStatus() : ErrnoError("write " + file.string());
}

}  // namespace

absl::Status CheckVerdictOptions(const v1::VerdictOptions& options) {
  if (options.has_timeout_seconds() && !(options.timeout_seconds() > 0))
    return absl::InvalidArgumentError("the timeout must be above zero\nLeave it out for none.");
  RETURN_IF_ERROR(CheckChoice("kind of dump", options.dump(), {"small", "full", "off"}));
  return CheckChoice("sanitizer", options.sanitize(),
                     {"memcheck", "racecheck", "initcheck", "synccheck"});
}

ReportWriter::ReportWriter(const Workspace& workspace, const v1::VerdictOptions& options,
                           bool writes_results, const Environment& variables)
    : secrets_({CurrentEnvironment(), variables}),
      junit_(workspace.Resolve(options.junit())),
      writes_results_(writes_results),
      results_(workspace.Resolve(options.results().empty() ? "jdbg-results" : options.results())) {}

absl::StatusOr<ReportWriter> ReportWriter::Begin(const Workspace& workspace,
                                                 const v1::VerdictOptions& options,
                                                 bool writes_results, const Environment& variables,
                                                 const std::string& name) {
  RETURN_IF_ERROR(CheckVerdictOptions(options));
  ReportWriter writer(workspace, options, writes_results, variables);
  writer.report_.set_name(Printable(writer.secrets_.Hide(name)));
  writer.report_.set_time(Timestamp(absl::Now()));
  if (writes_results) RETURN_IF_ERROR(writer.results_.Clear());

  // These stand if jdbg is killed. A stream cannot take back what it has been given.
  const mode_t junit = Lstat(writer.junit_).st_mode;
  const bool writes_junit =
      !writer.junit_.empty() && (junit == 0 || S_ISREG(junit) || S_ISDIR(junit));
  if (!writes_junit && !writes_results) return writer;
  v1::TestReport unfinished = writer.report_;
  unfinished.set_exit_code(kExitFailed);
  *unfinished.add_tests() =
      NotRun(unfinished.name(), absl::AbortedError("jdbg was ended before it had a verdict"));
  if (writes_junit) {
    RETURN_IF_ERROR(WithNextStep(WriteJunit(writer.junit_, reports::FormatJunit(unfinished)),
                                 "Give --junit a file that you can write."));
  }
  if (writes_results) RETURN_IF_ERROR(writer.results_.Write(unfinished));
  return writer;
}

v1::TestReport ReportWriter::Finish(const absl::Status& outcome) {
  report_.set_seconds(absl::ToDoubleSeconds(MonotonicNow() - start_));
  if (!outcome.ok() && report_.tests().empty())
    *report_.add_tests() = NotRun(report_.name(), outcome);
  NoteError(outcome);
  HideSecrets(secrets_, report_);
  absl::Status written;
  if (writes_results_) written = results_.Write(report_);
  if (!junit_.empty()) written.Update(WriteJunit(junit_, reports::FormatJunit(report_)));
  NoteError(written);
  return report_;
}

void ReportWriter::NoteError(const absl::Status& error) {
  if (error.ok()) return;
  absl::StrAppend(report_.mutable_error(), report_.error().empty() ? "" : "\n",
                  Printable(error.message()));
  if (report_.exit_code() == 0) report_.set_exit_code(kExitFailed);
}

}  // namespace jdbg::ops
