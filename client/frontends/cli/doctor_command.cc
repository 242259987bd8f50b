#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/project/board_options.h"
#include "client/lib/target/board_admin.h"
#include "client/lib/target/target_store.h"
#include "client/lib/target/transport.h"
#include "client/ops/doctor/doctor.h"
#include "client/ops/doctor/repairs.h"
#include "client/ops/doctor/report_file.h"
#include "client/ops/doctor/self_test.h"
#include "client/ops/workspace.h"

namespace jdbg::cli {
namespace {

struct DoctorFlags {
  bool fix = false;
  bool yes = false;
  std::string report;
  StringMap settings;
};

using v1::Finding;

constexpr int kExitFoundErrors = 1;

int64_t CountOf(const v1::DoctorReport& report, Finding::Severity severity) {
  return std::ranges::count(report.findings(), severity, &Finding::severity);
}

absl::StatusOr<bool> Confirm(const DoctorFlags& flags, const std::string& action) {
  if (flags.yes) return true;
  if (isatty(STDIN_FILENO) == 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "there is no terminal to ask whether to ", action, "\nTo agree to every fix, add --yes."));
  }
  return AskYesOrNo("Shall jdbg " + action + "?");
}

// Returns whether it made any.
absl::StatusOr<bool> OfferRepairs(const DoctorFlags& flags, const Transport& transport,
                                  const v1::DoctorReport& report) {
  BoardAdmin admin(transport);
  bool has_repaired = false;
  for (const Finding& finding : report.findings()) {
    const std::string action = doctor::DescribeRepair(finding.repair());
    if (action.empty()) continue;
    ASSIGN_OR_RETURN(const bool is_wanted, Confirm(flags, action));
    if (!is_wanted) continue;
    const absl::Status made = doctor::MakeRepair(finding.repair(), transport, admin);
    made.ok() ? Tell("done: " + action) : Warn(made.message());
    has_repaired |= made.ok();
  }
  return has_repaired;
}

absl::StatusOr<int> DoctorCommand(const DoctorFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const BoardOptions settings, ChooseBoardOptions(workspace, flags.settings));
  ASSIGN_OR_RETURN(const Transport target, workspace.Reach(workspace.ChosenTarget()));
  ASSIGN_OR_RETURN(const Transport local, workspace.Reach(kLocalTarget));
  v1::DoctorReport report;
  const doctor::Report add = [&](const Finding& finding) {
    *report.add_findings() = finding;
    if (!call.json)
      std::cout << doctor::FormatFinding(finding, PainterFor(STDOUT_FILENO)) << std::flush;
  };
  const auto examine = [&] {
    report.Clear();
    report.set_target(target.target().name());
    // The login that is kept open may be from before a change of key or of groups.
    target.CloseSharedConnection();
    doctor::RunChecks(target, local, settings, add);
  };
  examine();
  if (flags.fix) {
    ASSIGN_OR_RETURN(const bool has_repaired, OfferRepairs(flags, target, report));
    if (has_repaired) {
      Tell("checking again");
      examine();
    }
  }
  if (!flags.report.empty()) {
    const std::vector<doctor::Transcript> transcripts =
        doctor::RunSelfTest(target, {flags.settings.begin(), flags.settings.end()}, add);
    RETURN_IF_ERROR(doctor::WriteReportFile(flags.report, target, report, transcripts));
    Tell("wrote " + flags.report +
         "\nIt has no secret, address or user name that jdbg knows of. Read it before you share "
         "it.");
  }
  const int64_t errors = CountOf(report, Finding::SEVERITY_ERROR);
  if (!call.PrintJson(report)) {
    std::cout << absl::StrFormat("'%s': %s, %s\n", report.target(), Count(errors, "error"),
                                 Count(CountOf(report, Finding::SEVERITY_WARNING), "warning"));
  }
  return errors == 0 ? 0 : kExitFoundErrors;
}

}  // namespace

void AddDoctorCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<DoctorFlags>();
  CLI::App& doctor = line.Add(line.root(), "doctor", "Check this machine, the link and the board",
                              kTarget | kJson, std::bind_front(DoctorCommand, std::cref(flags)));
  CLI::Option* fix = doctor.add_flag("--fix", flags.fix, "Offer the safe fixes");
  doctor.add_flag("-y,--yes", flags.yes, "With --fix, apply each fix without asking")->needs(fix);
  doctor
      .add_option(
          "--report", flags.report,
          "Also try every feature, and write a file for a bug report (default: jdbg-report.md)")
      ->expected(0, 1)
      ->default_str("jdbg-report.md")
      ->type_name("[FILE]");
  AddBoardOptions(doctor, flags.settings);
}

}  // namespace jdbg::cli
