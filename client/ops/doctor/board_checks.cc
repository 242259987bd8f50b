#include "client/ops/doctor/board_checks.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/desktop.h"
#include "base/text.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/lib/board/lease_request.h"
#include "client/lib/board/status_view.h"
#include "client/lib/target/board_admin.h"
#include "proto/findings.h"
#include "proto/lease_text.h"
#include "proto/protocol.h"

namespace jdbg::doctor {
namespace {

v1::Finding CheckGpu(const v1::DescribeResponse& board) {
  if (!board.gpus().empty()) return Passed("GPU", DescribeGpus(board.gpus()));
  return Warning("GPU", "found none, so only CPU code can be debugged",
                 "On a machine with a card, check that `nvidia-smi` works. A container needs "
                 "--runtime nvidia, or --gpus all.");
}

v1::Finding CheckVersions(const v1::Identity& identity, const v1::Debugger& debugger) {
  constexpr const char* kCheck = "versions";
  if (identity.cuda().empty())
    return Skipped(kCheck, "the board has no CUDA toolkit to compare with");
  if (identity.cuda() == debugger.version()) {
    return Passed(kCheck, "the toolkit and cuda-gdb are both " + identity.cuda());
  }
  return Warning(
      kCheck,
      absl::StrCat("the board's toolkit is ", identity.cuda(), ", and its cuda-gdb is ",
                   debugger.version(), ", which may not understand its programs"),
      absl::StrCat("Install the package cuda-gdb-",
                   absl::StrReplaceAll(identity.cuda(), {{".", "-"}}), " on the board."));
}

void CheckDebuggers(const v1::DescribeResponse& board, const Report& report) {
  constexpr const char* kCheck = "debugger";
  const v1::Debugger* chosen = nullptr;
  for (const v1::Debugger& debugger : board.debuggers()) {
    if (debugger.problem().empty()) chosen = &debugger;
    if (!debugger.problem().empty() || debugger.cuda()) report(DescribeDebugger(kCheck, debugger));
  }
  if (chosen == nullptr) {
    report(Failed(kCheck, "no cuda-gdb or gdb works on the board", debug::kGetCudaGdb));
  } else if (chosen->cuda()) {
    report(CheckVersions(board.identity(), *chosen));
  } else if (board.gpus().empty()) {
    report(DescribeDebugger(kCheck, *chosen));
  } else {
    report(Failed(kCheck, "the board has only plain gdb, which cannot stop in a kernel",
                  debug::kGetCudaGdb));
  }
}

v1::Finding CheckService(const Transport& transport, const v1::LeaseStatus& lease) {
  constexpr const char* kCheck = "root service";
  const std::string state = BoardAdmin(transport).ServiceState().value_or("");
  const bool is_reached = lease.limitation().empty();
  if (is_reached && state != kServiceOutdated) return Passed(kCheck, "settings can be changed");
  if (state == kServiceUnsupported) {
    return Warning(kCheck,
                   "the board runs neither systemd nor upstart, so no setting can be changed",
                   "If you need one, create the group jdbg and start `jdbg-agent board` as root.");
  }
  v1::Finding finding =
      is_reached ? Warning(kCheck, "it is from another build of jdbg", "Run `jdbg doctor --fix`.")
                 : Explained(kCheck, v1::Finding::SEVERITY_WARNING, lease.limitation());
  finding.mutable_repair()->set_install_service(true);
  return finding;
}

v1::Finding CheckLease(const v1::LeaseStatus& lease) {
  constexpr const char* kCheck = "lease";
  if (lease.has_holder()) return Passed(kCheck, "the board is held by " + Describe(lease.holder()));
  if (lease.changes().empty())
    return Passed(kCheck, "the board is free, and no setting is changed");
  v1::Finding finding = Warning(kCheck, "not restored yet: " + Describe(lease.changes()),
                                "Run `jdbg board restore`, which says why if it cannot.");
  finding.mutable_repair()->set_restore_board(true);
  return finding;
}

v1::Finding CheckDesktop(const AgentClient& agent, const v1::DescribeResponse& board,
                         const v1::LeaseStatus& lease, const BoardOptions& options) {
  constexpr const char* kCheck = "desktop";
  if (!board.telemetry().display_running()) return Passed(kCheck, "none runs");
  if (!options.stop_display.value_or(false) && !IsDesktopInTheWay(board, options)) {
    return Passed(kCheck, "it can run while you debug");
  }
  const std::string need = "the desktop must stop for a session";
  if (options.stop_display == false) {
    return Failed(kCheck, need + ", and the display is set to keep", "Set it to auto.");
  }
  const std::string& boot = board.identity().boot_id();
  if (!boot.empty() && (boot == DesktopBootId() || boot == agent.desktop_boot_id())) {
    return Failed(kCheck, need + ", and jdbg runs on that desktop",
                  "Run jdbg from another machine, or from a text console (Ctrl-Alt-F3).");
  }
  if (lease.limitation().empty())
    return Passed(kCheck, "jdbg stops it for a session, and starts it again");
  return Failed(kCheck, need + ", and jdbg cannot stop it without its root service",
                "Run `jdbg doctor --fix`; or, on the board, sudo systemctl stop display-manager");
}

}  // namespace

v1::Finding DescribeDebugger(const char* check, const v1::Debugger& debugger) {
  if (debugger.problem().empty()) {
    return Passed(check, absl::StrCat(debugger.path(), ", version ", debugger.version()));
  }
  static const LazyRE2 kMissing = {R"(error while loading shared libraries: ([^:]+):)"};
  if (std::string library; RE2::PartialMatch(debugger.problem(), *kMissing, &library)) {
    return Warning(
        check, absl::StrCat(debugger.path(), " cannot start: ", library, " is missing"),
        absl::StrCat("Install the package that has it; `apt-file search ", library, "` names it."));
  }
  return Warning(check, SplitLines(debugger.problem()).front(), "Install its package again.");
}

bool IsDesktopInTheWay(const v1::DescribeResponse& board, const BoardOptions& options) {
  return board.telemetry().display_running() && !options.software_preemption &&
         std::ranges::any_of(board.gpus(), CannotShareWithDesktop);
}

absl::StatusOr<v1::DescribeResponse> CheckBoard(AgentClient& agent, const Transport& transport,
                                                const BoardOptions& options, const Report& report) {
  v1::DescribeRequest request;
  request.set_identity(true);
  request.set_gpus(true);
  request.set_debuggers(true);
  request.set_telemetry(true);
  request.set_all_checks(true);
  request.set_power_mode(options.power_mode);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe(request));
  report(Passed("board", DescribeIdentity(board.identity())));
  report(CheckGpu(board));
  CheckDebuggers(board, report);
  for (const v1::Finding& finding : board.findings()) report(finding);
  ASSIGN_OR_RETURN(const v1::LeaseStatus lease, agent.LeaseStatus());
  report(CheckService(transport, lease));
  report(CheckLease(lease));
  report(CheckDesktop(agent, board, lease, options));
  return board;
}

}  // namespace jdbg::doctor
