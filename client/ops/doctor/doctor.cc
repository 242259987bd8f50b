#include "client/ops/doctor/doctor.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "client/lib/target/installer.h"
#include "client/lib/target/link_errors.h"
#include "client/ops/doctor/board_checks.h"
#include "client/ops/doctor/host_checks.h"
#include "client/ops/doctor/kernel_proof.h"
#include "proto/findings.h"

namespace jdbg::doctor {
namespace {

struct Step {
  LinkStep step;
  const char* check;
  const char* passed;
};

constexpr std::array<Step, 5> kSshSteps = {{
    {LinkStep::kName, "link name", "it resolves"},
    {LinkStep::kRoute, "link route", "the board answers"},
    {LinkStep::kPort, "link port", "sshd listens"},
    {LinkStep::kHostKey, "link host key", "it is the known one"},
    {LinkStep::kLogin, "link login", "the board lets you in"},
}};

// `outcome` is that of the first command on the board. Returns whether the link works.
bool CheckLink(const v1::Target& target, const absl::Status& outcome, const Report& report) {
  for (const Step& step : kSshSteps) {
    if (!target.has_ssh() || absl::IsNotFound(outcome)) break;
    if (!outcome.ok() && FailedStep(outcome) == step.step) {
      report(Explained(step.check, v1::Finding::SEVERITY_ERROR, outcome.message()));
      return false;
    }
    report(Passed(step.check, step.passed));
  }
  if (!outcome.ok()) {
    report(Explained("link", v1::Finding::SEVERITY_ERROR, outcome.message()));
  } else if (!target.has_ssh()) {
    report(Passed("link", DescribeAddress(target)));
  }
  return outcome.ok();
}

v1::Finding CheckAgent(const v1::Target& target, const InstalledAgent& installed,
                       const absl::StatusOr<std::unique_ptr<AgentClient>>& agent) {
  constexpr const char* kCheck = "agent";
  const bool is_outdated = !target.has_local() && NeedsOurAgent(installed).value_or(false);
  v1::Finding finding;
  if (!agent.ok()) {
    finding = Explained(kCheck, v1::Finding::SEVERITY_ERROR, agent.status().message());
  } else if (is_outdated) {
    finding = Warning(
        kCheck, absl::StrCat("version ", installed.agent_version, " is from another build of jdbg"),
        absl::StrCat("Upgrade it with `jdbg target add ", target.name(), "`."));
  } else {
    finding = Passed(kCheck, "version " + (*agent)->hello().agent_version());
  }
  if (is_outdated) finding.mutable_repair()->set_install_agent(true);
  return finding;
}

}  // namespace

void RunChecks(const Transport& target, const Transport& local, const BoardOptions& options,
               const Report& report) {
  CheckHost(target.target(), local, report);
  const absl::StatusOr<InstalledAgent> installed = FindInstalledAgent(target);
  if (!CheckLink(target.target(), installed.status(), report)) return;
  const absl::StatusOr<std::unique_ptr<AgentClient>> agent = AgentClient::Connect(target);
  report(CheckAgent(target.target(), *installed, agent));
  if (!agent.ok()) return;
  report(CheckNvcc(**agent, target.jdbg_home()));

  bool has_error = false;
  const absl::StatusOr<v1::DescribeResponse> board =
      CheckBoard(**agent, target, options, [&](const v1::Finding& finding) {
        has_error |= finding.severity() == v1::Finding::SEVERITY_ERROR;
        report(finding);
      });
  if (!board.ok()) {
    report(Explained("board", v1::Finding::SEVERITY_ERROR, board.status().message()));
  } else if (has_error) {
    report(Skipped(kProofCheck, "the errors above come first"));
  } else {
    report(ProveKernelStop(**agent, *board, options));
  }
}

}  // namespace jdbg::doctor
