#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/backend/session_plan.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/console_flags.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/terminal_io.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/remote_session.h"
#include "client/ops/lists.h"
#include "client/ops/plan_session.h"
#include "client/ops/run.h"
#include "client/ops/workspace.h"
#include "proto/fields.h"

namespace jdbg::cli {
namespace {

using Summary = v1::SessionSummary;

struct SessionFlags {
  std::string id;
  StringField source_roots;
  ConsoleFlags console;
};

void AddToReport(const Summary& summary, v1::SessionListReport& report) {
  v1::SessionListReport::Session& session = *report.add_sessions();
  session.set_id(summary.id());
  session.set_purpose(summary.purpose());
  session.set_holder(summary.holder());
  session.set_age_seconds(summary.age_seconds());
  session.set_has_client(summary.has_client());
  session.set_seconds_left(summary.seconds_left());
  session.set_has_exited(summary.has_exit());
}

std::string DescribeUse(const v1::SessionListReport::Session& session) {
  if (session.has_client()) return "in use";
  return session.seconds_left() == 0 ? "detached"
                                     : "kept for " + FormatSeconds(session.seconds_left());
}

absl::Status SessionList(const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.ConnectToAnyVersion());
  ASSIGN_OR_RETURN(const std::vector<Summary> sessions, ops::ListKeptSessions(*agent));
  v1::SessionListReport report;
  for (const Summary& session : sessions) AddToReport(session, report);
  if (call.PrintJson(report)) return absl::OkStatus();
  if (sessions.empty()) Tell("'" + agent->target().name() + "' has no session of yours");
  for (const v1::SessionListReport::Session& session : report.sessions()) {
    std::cout << Printable(
        absl::StrFormat("%s  %s, by %s, %s old; %s%s\n", session.id(), session.purpose(),
                        session.holder(), FormatSeconds(session.age_seconds()),
                        session.has_exited() ? "exited, " : "", DescribeUse(session)));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> SessionResume(const SessionFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace,
                   call.OpenWorkspace(ToVector(flags.source_roots)));
  ASSIGN_OR_RETURN(const std::shared_ptr<AgentClient> agent, workspace.ConnectToAnyVersion());
  ASSIGN_OR_RETURN(const Summary session, ops::FindKeptSession(*agent, flags.id));
  if (session.kind() != Summary::KIND_PROGRAM) {
    ASSIGN_OR_RETURN(debug::SessionPlan plan, ops::PlanResume(workspace, agent, session));
    Tell(
        Printable(absl::StrCat("resuming '", session.purpose(), "'; Ctrl-C pauses it if it runs")));
    return OpenConsole(flags.console, std::move(plan));
  }
  if (flags.console.batch || !flags.console.commands.empty()) {
    return absl::InvalidArgumentError(
        "--ex and --batch have no effect, because this session has no debugger\nLeave them out.");
  }
  TerminalIo io({});
  ASSIGN_OR_RETURN(
      const v1::TestResult result,
      ops::ResumeRun(workspace, *agent, session,
                     {io, IsAtTerminal() ? std::optional(OwnTerminal()) : std::nullopt}));
  return result.exit_code();
}

absl::Status SessionKill(const SessionFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.ConnectToAnyVersion());
  ASSIGN_OR_RETURN(const Summary session, ops::FindKeptSession(*agent, flags.id));
  // Destroying the resumed session ends it.
  RETURN_IF_ERROR(
      RemoteSession::Resume(*agent, session, {.on_lease = ShowLeaseEvents(*agent)}).status());
  v1::SessionListReport report;
  AddToReport(session, report);
  if (!call.PrintJson(report)) std::cout << Printable("Ended '" + session.purpose() + "'.\n");
  return absl::OkStatus();
}

}  // namespace

void AddSessionCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<SessionFlags>();
  CLI::App& session = line.AddGroup("session", "List, resume and end your sessions");
  line.AddPlain(session, "list", "List your sessions", kTarget | kJson, SessionList);
  CLI::App& resume =
      line.Add(session, "resume", "Reconnect to a session, also if another jdbg is using it",
               kTarget, std::bind_front(SessionResume, std::cref(flags)));
  resume.add_option("ID", flags.id,
                    "A session's id, or the start of it (default: your only session)");
  AddSourceRoots(resume, flags.source_roots);
  flags.console.AddTo(resume);
  CLI::App& kill = line.AddPlain(session, "kill", "End a session. An attached process continues",
                                 kTarget | kJson, std::bind_front(SessionKill, std::cref(flags)));
  kill.add_option("ID", flags.id, "Or its start")->required();
}

}  // namespace jdbg::cli
