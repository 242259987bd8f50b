#include "client/frontends/cli/reporter.h"

#include <fcntl.h>

#include <iostream>

#include "base/text.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/reports/github.h"
#include "client/lib/reports/junit.h"
#include "client/lib/run/verdict.h"

namespace jdbg::cli {
namespace {

// In place, since it may be /dev/stdout or a pipe.
absl::Status WriteJunit(const Path& file, const std::string& text) {
  RETURN_IF_ERROR(MakeFolders(std::filesystem::absolute(file).parent_path()));
  ASSIGN_OR_RETURN(const Fd junit, OpenFile(file, O_WRONLY | O_CREAT | O_TRUNC));
  return WriteAll(junit.get(), text) ? absl::OkStatus() : ErrnoError("write " + file.string());
}

}  // namespace

Reporter::Reporter(const Context& context)
    : context_(context),
      results_(context.arguments.results.empty() ? "jdbg-results" : context.arguments.results) {}

bool Reporter::writes_results() const {
  const Arguments& arguments = context_.arguments;
  return arguments.verb == Verb::kTest || !arguments.results.empty() || !arguments.fetch.empty();
}

absl::StatusOr<Reporter> Reporter::Begin(const Context& context, const std::string& name) {
  const Arguments& arguments = context.arguments;
  Reporter reporter(context);
  reporter.report_.set_name(
      Printable(Secrets({CurrentEnvironment(), context.launch.variables}).Hide(name)));
  reporter.report_.set_time(Timestamp(reporter.start_));
  if (reporter.writes_results()) RETURN_IF_ERROR(reporter.results_.Clear());
  // These stand if jdbg is killed. A stream cannot take back what it has been given.
  const mode_t junit = Lstat(arguments.junit).st_mode;
  const bool writes_junit =
      !arguments.junit.empty() && (junit == 0 || S_ISREG(junit) || S_ISDIR(junit));
  if (!writes_junit && !reporter.writes_results()) return reporter;
  v1::TestReport unfinished = reporter.report_;
  unfinished.set_exit_code(kExitFailed);
  *unfinished.add_tests() =
      NotRun(unfinished.name(), absl::AbortedError("jdbg was ended before it had a verdict"));
  if (writes_junit) {
    RETURN_IF_ERROR(WithNextStep(WriteJunit(arguments.junit, reports::FormatJunit(unfinished)),
                                 "Give --junit a file that you can write."));
  }
  if (reporter.writes_results()) RETURN_IF_ERROR(reporter.results_.Write(unfinished));
  return reporter;
}

int Reporter::Finish(const absl::Status& outcome) {
  report_.set_seconds(absl::ToDoubleSeconds(absl::Now() - start_));
  if (!outcome.ok()) {
    ReportError(outcome);
    report_.set_error(Printable(std::string(outcome.message())));
    if (report_.tests().empty()) *report_.add_tests() = NotRun(report_.name(), outcome);
    if (report_.exit_code() == 0) report_.set_exit_code(kExitFailed);
  }
  const absl::Status written = Write();
  if (!written.ok()) ReportError(written);
  return report_.exit_code() == 0 && !written.ok() ? kExitFailed : report_.exit_code();
}

absl::Status Reporter::Write() {
  Secrets({CurrentEnvironment(), context_.launch.variables}).Hide(report_);
  absl::Status status;
  if (writes_results()) status = results_.Write(report_);
  if (!context_.arguments.junit.empty())
    status.Update(WriteJunit(context_.arguments.junit, reports::FormatJunit(report_)));
  // The runner reads both streams, and standard output is not jdbg's to use.
  if (reports::IsInGithubActions()) {
    const std::string annotations = reports::FormatAnnotations(report_);
    if (!annotations.empty()) std::cerr << "\n" << annotations;
  }
  context_.PrintJson(report_);
  if (!std::cout.flush()) status.Update(ErrnoError("write the result"));
  return status;
}

}  // namespace jdbg::cli
