#include "client/ops/trace.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/probes/samples.h"
#include "client/lib/probes/trace_files.h"
#include "client/lib/probes/trace_report.h"
#include "client/lib/symbols/source_map.h"
#include "proto/fields.h"
#include "recorder/variant_format.h"

namespace jdbg::ops {
namespace {

// Two frames of 1080p.
constexpr uint32_t kDefaultMaxSamples = 1 << 22;
constexpr uint32_t kDefaultRows = 10;

}  // namespace

absl::Status Trace::Refuse(const absl::Status& reason) const {
  const bool is_of_line =
      absl::IsNotFound(reason) || absl::StartsWith(reason.message(), "no statement");
  return absl::InvalidArgumentError(
      Printable(absl::StrCat("cannot trace at ", request_.at(), ": ", reason.message(),
                             is_of_line ? "\nGive a line of GPU code where a statement begins."
                                        : "\nAn expression is evaluated before that line's "
                                          "statement, and must change nothing.")));
}

absl::StatusOr<Trace> Trace::Plan(const Workspace& workspace, const v1::RunRequest::Trace& request,
                                  const std::vector<Path>& roots) {
  Trace trace;
  trace.request_ = request;
  probes::Probe& probe = trace.probe_ = {.kind = probes::Probe::Kind::kTrace,
                                         .condition = request.condition(),
                                         .expressions = ToVector(request.expressions())};
  std::string name;
  if (!RE2::FullMatch(request.at(), RE2(R"((.+):(\d+))", RE2::Latin1), &name, &probe.line))
    return absl::InvalidArgumentError(
        Printable("--at " + request.at() + " is not FILE:LINE\nWrite it as in --at blur.cu:40."));
  probe.file = workspace.Resolve(name);
  if (!IsFile(probe.file)) probe.file = SourceMap(roots).FindTyped(name).value_or(Path());
  if (!IsFile(probe.file))
    return absl::NotFoundError(
        Printable("there is no file " + name + " here, or more than one\nGive its path."));
  ASSIGN_OR_RETURN(const std::string text, ReadFile(probe.file));
  if (const absl::Status placed = probes::PlaceProbe(text, probe).status(); !placed.ok())
    return trace.Refuse(placed);
  trace.saved_ = workspace.Resolve(request.save());
  if (!trace.saved_.empty()) RETURN_IF_ERROR(probes::CheckTraceFile(trace.saved_));
  return trace;
}

absl::Status Trace::Prepare(AgentClient& board, const Path& folder, Launch& launch) {
  if (!launch.build) {
    return absl::FailedPreconditionError(
        "this checkout has not built " + launch.program.filename().string() +
        ", so jdbg cannot compile a trace into it\nRun `jdbg deploy` in its project, and name the "
        "program without a path.");
  }
  board.job().Tell("compiling the trace into " + probe_.file.filename().string());
  ASSIGN_OR_RETURN(variant_,
                   probes::BuildVariant(board, board.job(), *launch.build, {probe_},
                                        folder / absl::StrCat(recorder::kVariantPrefix, ".")));
  if (!variant_.has_any()) return Refuse(variant_.places.front().status());
  const uint32_t max_samples =
      request_.max_samples() == 0 ? kDefaultMaxSamples : request_.max_samples();
  for (const auto& [name, value] : variant_.Variables(max_samples)) launch.variables[name] = value;
  return absl::OkStatus();
}

absl::StatusOr<v1::TraceReport> Trace::Collect(AgentClient& board) const {
  probes::Samples samples(variant_.row_words);
  const auto feed = [&](const v1::ReadResponse& part) {
    samples.Feed(part.content());
    return absl::OkStatus();
  };
  const absl::Status loaded = board.Download(variant_.prefix + recorder::kVariantLoadedName, feed);
  if (absl::IsNotFound(loaded)) {
    return absl::FailedPreconditionError("the program has not loaded the GPU code of " +
                                         probe_.file.filename().string() +
                                         "\nCheck that it is the program that has this kernel, and "
                                         "that no script clears its environment.");
  }
  const absl::Status read = board.Download(variant_.prefix + recorder::kTraceName, feed);
  if (!absl::IsNotFound(read)) RETURN_IF_ERROR(read);
  if (samples.has_failed()) {
    return absl::FailedPreconditionError(
        "the driver gave the trace no memory, or no way into a kernel\nLower --max-samples. It "
        "needs "
        "CUDA 11 or later, and one GPU context.");
  }
  const std::vector<probes::Sample> sorted = samples.Sorted();
  v1::TraceReport report = probes::Summarize(sorted, probe_.expressions,
                                             request_.has_rows() ? request_.rows() : kDefaultRows);
  report.mutable_location()->set_file(Printable(probe_.file.filename().string()));
  report.mutable_location()->set_line(variant_.places.front()->line);
  report.set_launches(samples.launches());
  report.set_dropped(static_cast<double>(samples.dropped()));
  if (saved_.empty()) return report;
  RETURN_IF_ERROR(probes::SaveSamples(sorted, probe_.expressions, saved_));
  report.set_saved(Printable(saved_.string()));
  return report;
}

}  // namespace jdbg::ops
