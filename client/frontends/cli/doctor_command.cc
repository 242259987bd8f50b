#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/style.h"
#include "client/frontends/terminal/tty.h"
#include "client/ops/doctor/doctor.h"
#include "client/ops/doctor/repairs.h"
#include "client/ops/doctor/report_file.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg::cli {
namespace {

using v1::Finding;

constexpr int kExitFoundErrors = 1;

int64_t CountOf(const v1::DoctorReport& report, Finding::Severity severity) {
  return std::ranges::count(report.findings(), severity, &Finding::severity);
}

absl::StatusOr<bool> Confirm(const Arguments& arguments, const std::string& action) {
  if (arguments.yes) return true;
  if (isatty(STDIN_FILENO) == 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "there is no terminal to ask whether to ", action, "\nTo agree to every fix, add --yes."));
  }
  return AskYesOrNo("Shall jdbg " + action + "?");
}

// Returns whether it made any.
absl::StatusOr<bool> OfferRepairs(const Arguments& arguments, const Transport& transport,
                                  const v1::DoctorReport& report) {
  BoardAdmin admin(transport);
  bool has_repaired = false;
  for (const Finding& finding : report.findings()) {
    const std::string action = doctor::DescribeRepair(finding.repair());
    if (action.empty()) continue;
    ASSIGN_OR_RETURN(const bool is_wanted, Confirm(arguments, action));
    if (!is_wanted) continue;
    const absl::Status made = doctor::MakeRepair(finding.repair(), transport, admin);
    made.ok() ? Tell("done: " + action) : Warn(made.message());
    has_repaired |= made.ok();
  }
  return has_repaired;
}

}  // namespace

absl::StatusOr<int> DoctorCommand(const Context& context) {
  const Arguments& arguments = context.arguments;
  ASSIGN_OR_RETURN(const Transport target, context.Reach(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const Transport local, context.Reach(kLocalTarget));
  v1::DoctorReport report;
  const doctor::Report add = [&](const Finding& finding) {
    *report.add_findings() = finding;
    if (!arguments.json)
      std::cout << doctor::FormatFinding(finding, Painter::For(STDOUT_FILENO)) << std::flush;
  };
  const auto examine = [&] {
    report.Clear();
    report.set_target(target.target().name());
    // The login that is kept open may be from before a change of key or of groups.
    target.CloseSharedConnection();
    doctor::RunChecks(target, local, context.launch.board, add);
  };
  examine();
  if (arguments.fix) {
    ASSIGN_OR_RETURN(const bool has_repaired, OfferRepairs(arguments, target, report));
    if (has_repaired) {
      Tell("checking again");
      examine();
    }
  }
  if (!arguments.report.empty()) {
    const std::vector<doctor::Transcript> transcripts =
        doctor::RunSelfTest(target, arguments.board_options, add);
    RETURN_IF_ERROR(doctor::WriteReportFile(arguments.report, target, report, transcripts));
    Tell("wrote " + arguments.report +
         "\nIt has no secret, address or user name that jdbg knows of. Read it before you share "
         "it.");
  }
  const int64_t errors = CountOf(report, Finding::SEVERITY_ERROR);
  if (!context.PrintJson(report)) {
    std::cout << absl::StrFormat("'%s': %s, %s\n", report.target(), Count(errors, "error"),
                                 Count(CountOf(report, Finding::SEVERITY_WARNING), "warning"));
  }
  return errors == 0 ? 0 : kExitFoundErrors;
}

}  // namespace jdbg::cli
