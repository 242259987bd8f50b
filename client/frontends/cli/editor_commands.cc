// dap, serve, and jdbg-gdb's helper.

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/debug/placement.h"
#include "client/frontends/api/server.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/deploying.h"
#include "client/frontends/cli/launching.h"
#include "client/frontends/dap/adapter.h"
#include "client/frontends/gdb/run_server.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/deploy/program.h"
#include "client/lib/project/environment_file.h"

namespace jdbg::cli {
namespace {

absl::Status CheckChoice(const char* what, const std::string& value,
                         const std::vector<std::string>& choices) {
  if (value.empty() || std::ranges::count(choices, value) > 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "there is no ", what, " '", value, "'\nGive one of: ", absl::StrJoin(choices, ", "), "."));
}

absl::Status AddLaunch(const v1::StartRequest::Launch& launch, Arguments& arguments) {
  arguments.program = launch.program();
  arguments.program_arguments = ToVector(launch.arguments());
  Environment variables;
  if (!launch.environment_file().empty()) {
    ASSIGN_OR_RETURN(variables, ReadEnvironmentFile(launch.environment_file()));
  }
  for (const auto& [name, value] : launch.environment()) {
    if (!IsVariableName(name)) {
      return absl::InvalidArgumentError(
          "'" + name + "' is no variable's name\nA name has letters, digits and underscores.");
    }
    variables[name] = value;
  }
  arguments.variables = FormatEnvironment(variables);
  arguments.folder = launch.folder();
  arguments.setup = ToVector(launch.setup());
  arguments.child = launch.child();
  arguments.debugger_on = launch.debugger_on();
  arguments.profile = launch.profile();
  arguments.may_rebuild = !launch.has_deploy() || launch.deploy();
  return CheckChoice("place for the debugger", launch.debugger_on(), {"auto", "board", "host"});
}

// Turns each request into the command line that means the same.
class CommandLineHost : public editor::Host {
 public:
  explicit CommandLineHost(std::string target) : target_(std::move(target)) {}

  absl::StatusOr<v1::TargetListReport> ListTargets() override {
    ASSIGN_OR_RETURN(const Context context, ContextOf({}));
    return cli::ListTargets(context);
  }

  absl::StatusOr<v1::ProcessListReport> ListProcesses(const v1::TargetChoice& choice) override {
    ASSIGN_OR_RETURN(const Context context, ContextOf({.target = choice.target()}));
    return cli::ListProcesses(context);
  }

  absl::StatusOr<v1::BuildReport> Build(const v1::ProjectRequest& request) override {
    ASSIGN_OR_RETURN(const Context context, ContextOf(ProjectArguments(request)));
    ASSIGN_OR_RETURN(const Built built, BuildAsAsked(context));
    return built.report;
  }

  absl::StatusOr<v1::DeployReport> Deploy(const v1::ProjectRequest& request,
                                          const ProgressCallback& on_progress) override {
    ASSIGN_OR_RETURN(const Context context, ContextOf(ProjectArguments(request), on_progress));
    return DeployAsAsked(context);
  }

  absl::StatusOr<v1::Explanation> Explain(const v1::ExplainRequest& request) override {
    ASSIGN_OR_RETURN(
        const Context context,
        ContextOf({.target = request.target(), .source_roots = ToVector(request.source_roots())}));
    ASSIGN_OR_RETURN(const faults::FaultInput input, context.OpenFaultInput(request.file()));
    return context.Explain(input);
  }

  absl::StatusOr<debug::SessionPlan> Plan(const v1::StartRequest& request,
                                          const ProgressCallback& on_progress) override {
    Arguments arguments{.verb = Verb::kDebug,
                        .target = request.target(),
                        .name = request.attach().process(),
                        .program = request.dump().program(),
                        .grace_seconds = request.has_grace_seconds() ? request.grace_seconds()
                                                                     : kInteractiveGraceSeconds,
                        .board_options = {request.board().begin(), request.board().end()},
                        .service_watchdog = request.attach().service_watchdog(),
                        .core = request.dump().file(),
                        .debugger = request.debugger(),
                        .source_roots = ToVector(request.source_roots())};
    if (request.has_launch()) RETURN_IF_ERROR(AddLaunch(request.launch(), arguments));
    if (request.launch().program().empty() && arguments.name.empty() && arguments.core.empty()) {
      return absl::InvalidArgumentError(
          "there is nothing to debug\nName a program, a process or a dump.");
    }
    RETURN_IF_ERROR(
        CheckChoice("choice for the watchdog", arguments.service_watchdog, {"off", "keep"}));
    ASSIGN_OR_RETURN(const Context context, ContextOf(std::move(arguments), on_progress));
    if (request.has_attach()) return PlanAttach(context, /*with_terminal=*/false);
    if (request.has_launch() && WantsDeploy(context, request.launch())) {
      ASSIGN_OR_RETURN(const v1::DeployReport report, DeployAsAsked(context));
      Tell(absl::StrCat("deployed to ", report.target(), ":", report.folder()));
    }
    // On a pipe, the program would keep its output until it ends.
    return PlanDebug(context, /*with_terminal=*/request.has_launch());
  }

 private:
  static Arguments ProjectArguments(const v1::ProjectRequest& request) {
    return {.verb = Verb::kDeploy,
            .target = request.target(),
            .paths = ToVector(request.paths()),
            .profile = request.profile()};
  }

  static bool WantsDeploy(const Context& context, const v1::StartRequest::Launch& launch) {
    if (launch.has_deploy()) return launch.deploy();
    const std::string& program = context.launch.program;
    return !AsBoardPath(program) && !IsFile(program) && ProjectToBuild(context).ok();
  }

  absl::StatusOr<Context> ContextOf(Arguments arguments, ProgressCallback on_progress = {}) const {
    RETURN_IF_ERROR(
        CheckChoice("profile", arguments.profile, {kProfiles.begin(), kProfiles.end()}));
    if (arguments.target.empty()) arguments.target = target_;
    ASSIGN_OR_RETURN(Context context, Context::Create(std::move(arguments)));
    context.on_progress = std::move(on_progress);
    return context;
  }

  const std::string target_;
};

}  // namespace

absl::Status DapCommand(const Arguments& arguments) {
  CommandLineHost host(arguments.target);
  return dap::RunAdapter(host);
}

absl::Status ServeCommand(const Arguments& arguments) {
  api::ServerOptions options{.socket = arguments.socket,
                             .ends_with_input = arguments.ends_with_input};
  if (options.socket.empty()) {
    ASSIGN_OR_RETURN(const Path home, JdbgHome());
    RETURN_IF_ERROR(MakeFolders(home / "api", S_IRWXU));
    options.socket = home / "api" / std::to_string(getpid());
  }
  CommandLineHost host(arguments.target);
  return api::Serve(host, options);
}

absl::Status GdbHelperCommand(const Context& context) {
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  gdb::RunServerOptions options{.jdbg_home = context.home};
  ASSIGN_OR_RETURN(
      options.choice,
      debug::PlaceDebugger(*agent, {},
                           {.placement = debug::Placement::kHost,
                            .debugger = GetEnv("JDBG_CUDA_GDB"),
                            .symbols = SymbolStore(context.home),
                            .connect_to_host = [&] { return context.Connect(kLocalTarget); },
                            .is_for_jdbg_gdb = true}));
  options.prepare = [&](const Path& program, bool with_terminal) {
    return PrepareLaunch(context, *agent, program, with_terminal);
  };
  options.ask_for_lease = [&](Launch& launch) {
    // A person is at the IDE, whatever its streams are.
    launch.grace_seconds = kInteractiveGraceSeconds;
    return AskForLeaseToDebug(context, *agent, "debug " + launch.program.filename().string(),
                              options.choice, launch);
  };
  return gdb::ServeRuns(*agent, options);
}

}  // namespace jdbg::cli
