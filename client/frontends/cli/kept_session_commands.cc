// session list, resume and kill.

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/launching.h"
#include "client/frontends/terminal/messages.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/board/lease_messages.h"
#include "jdbg/v1/reports.pb.h"
#include "proto/protocol.h"

namespace jdbg::cli {
namespace {

using Summary = v1::SessionSummary;

// Oldest first. Those with no purpose are jdbg's own errands.
absl::StatusOr<std::vector<Summary>> KeptSessions(AgentClient& agent) {
  RETURN_IF_ERROR(agent.Require(kFeatureResume));
  ASSIGN_OR_RETURN(const v1::ListSessionsResponse list, agent.ListSessions());
  std::vector<Summary> sessions(list.sessions().begin(), list.sessions().end());
  std::erase_if(sessions, [](const Summary& session) { return session.purpose().empty(); });
  std::ranges::stable_sort(sessions, std::greater(), &Summary::age_seconds);
  return sessions;
}

// The start of an id will do, and no id at all if there is just one session.
absl::StatusOr<Summary> ChooseSession(AgentClient& agent, const std::string& id) {
  ASSIGN_OR_RETURN(std::vector<Summary> sessions, KeptSessions(agent));
  std::erase_if(sessions, [&](const Summary& session) { return !session.id().starts_with(id); });
  if (sessions.size() == 1) return sessions.front();
  if (sessions.empty() && id.empty()) {
    return absl::NotFoundError(absl::StrCat("'", agent.target().name(),
                                            "' has no session of yours\nOne that loses its client "
                                            "ends after its --grace time."));
  }
  const std::string message =
      absl::StrCat("'", agent.target().name(), "' has ", Count(sessions.size(), "session"),
                   id.empty() ? "" : " whose id begins with " + id,
                   "\nGive one of the ids that `jdbg session list` shows.");
  return sessions.empty() ? absl::NotFoundError(message) : absl::InvalidArgumentError(message);
}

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

Launch LaunchOf(const Summary& session, const std::string& target) {
  Launch launch{.program = session.note().program(), .on_lease = ShowLeaseEvents(target)};
  if (session.has_terminal() && IsAtTerminal()) launch.terminal = CurrentTerminalSize();
  if (session.kind() == Summary::KIND_PROGRAM && !session.arguments().empty()) {
    launch.arguments.assign(session.arguments().begin() + 1, session.arguments().end());
  }
  return launch;
}

}  // namespace

absl::Status SessionList(const Context& context) {
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const std::vector<Summary> sessions, KeptSessions(*agent));
  v1::SessionListReport report;
  for (const Summary& session : sessions) AddToReport(session, report);
  if (context.PrintJson(report)) return absl::OkStatus();
  if (sessions.empty()) Tell("'" + agent->target().name() + "' has no session of yours");
  for (const v1::SessionListReport::Session& session : report.sessions()) {
    std::cout << Printable(absl::StrFormat(
        "%s  %s, by %s, %s old; %s%s\n", session.id(), session.purpose(), session.holder(),
        FormatSeconds(session.age_seconds()), session.has_exited() ? "exited, " : "",
        session.has_client() ? "in use" : "kept for " + FormatSeconds(session.seconds_left())));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> SessionResume(const Context& context) {
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const Summary session, ChooseSession(*agent, context.arguments.name));
  const Launch launch = LaunchOf(session, agent->target().name());
  if (session.kind() == Summary::KIND_PROGRAM) {
    if (context.arguments.batch || !context.arguments.commands.empty()) {
      return absl::InvalidArgumentError(
          "--ex and --batch have no effect, because this session has no debugger\nLeave them out.");
    }
    RunOptions options{.kept = session};
    if (session.note().catches_faults()) options.catch_faults.emplace();
    ASSIGN_OR_RETURN(const JudgedRun run, RunAndExplain(context, *agent, launch, options));
    return run.result.exit_code();
  }
  if (session.kind() != Summary::KIND_DEBUGGER) {
    return absl::FailedPreconditionError(absl::StrCat(
        "session ", session.id(),
        session.kind() == Summary::KIND_HOLD ? " only holds the board"
                                             : " has its debugger with the jdbg that began it",
        "\nIt cannot be resumed. `jdbg session kill` ends it."));
  }
  debug::Debugger::Options options = DebuggerOptions(context);
  options.kept = session;
  options.launch = launch;
  options.choice = {.debugger = session.note().debugger(),
                    .can_stop_in_kernels = session.note().can_stop_in_kernels(),
                    .reason = "the session began so"};
  Tell(Printable(absl::StrCat("taking up '", session.purpose(), "'; Ctrl-C pauses it if it runs")));
  return console::RunConsole(*agent, std::move(options), ConsoleOptions(context));
}

absl::Status SessionKill(const Context& context) {
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const Summary session, ChooseSession(*agent, context.arguments.name));
  // A session that is let go of is ended.
  RETURN_IF_ERROR(
      RemoteSession::Resume(*agent, session, {.on_lease = ShowLeaseEvents(agent->target().name())})
          .status());
  v1::SessionListReport report;
  AddToReport(session, report);
  if (!context.PrintJson(report)) std::cout << Printable("Ended '" + session.purpose() + "'.\n");
  return absl::OkStatus();
}

}  // namespace jdbg::cli
