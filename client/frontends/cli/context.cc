#include "client/frontends/cli/context.h"

#include <iostream>

#include "absl/strings/numbers.h"
#include "client/frontends/terminal/progress_bar.h"
#include "client/lib/deploy/checkout.h"
#include "client/lib/deploy/program.h"
#include "proto/json.h"

namespace jdbg::cli {
namespace {

absl::StatusOr<LaunchSettings> ChooseLaunch(const Arguments& arguments, const Project& project) {
  const auto named = project.launches.find(arguments.program);
  LaunchSettings launch =
      named != project.launches.end()
          ? named->second
          : LaunchSettings{.program = arguments.program, .board = project.board};
  if (!arguments.program_arguments.empty()) launch.arguments = arguments.program_arguments;
  if (!arguments.folder.empty()) launch.folder = arguments.folder;
  if (!arguments.setup.empty()) launch.setup = arguments.setup;
  if (!arguments.child.empty()) launch.child = arguments.child;
  if (!arguments.debugger_on.empty()) launch.debugger_on = arguments.debugger_on;
  if (arguments.timeout_seconds) launch.timeout_seconds = arguments.timeout_seconds;
  for (const std::string& assignment : arguments.variables) {
    const size_t sign = assignment.find('=');
    if (sign == std::string::npos || !IsVariableName(assignment.substr(0, sign))) {
      return absl::InvalidArgumentError(
          "--env " + assignment +
          " is not NAME=VALUE\nA name has letters, digits and underscores.");
    }
    launch.variables[assignment.substr(0, sign)] = assignment.substr(sign + 1);
  }
  for (const auto& [key, text] : arguments.board_options)
    RETURN_IF_ERROR(launch.board.Set(key, text));
  return launch;
}

}  // namespace

absl::StatusOr<Context> Context::Create(Arguments arguments) {
  Context context{std::move(arguments)};
  ASSIGN_OR_RETURN(context.home, JdbgHome());
  ASSIGN_OR_RETURN(context.project, FindProject(std::filesystem::current_path()));
  ASSIGN_OR_RETURN(context.launch,
                   ChooseLaunch(context.arguments, context.project.value_or(Project())));
  if (const std::string cap = GetEnv("JDBG_SYMBOLS_MB"); !cap.empty()) {
    uint32_t megabytes = 0;
    if (!absl::SimpleAtoi(cap, &megabytes)) {
      return absl::InvalidArgumentError("JDBG_SYMBOLS_MB is '" + cap +
                                        "'\nGive a whole number of megabytes.");
    }
    context.symbols_cap = megabytes * uint64_t{1'000'000};
  }
  for (const std::string& root : context.arguments.source_roots) {
    if (!IsFolder(root))
      return absl::NotFoundError("--source-root " + root + " is not a folder\nCheck the path.");
    context.source_roots.emplace_back(root);
  }
  const Project project =
      context.project.value_or(Project{.root = std::filesystem::current_path()});
  context.source_roots.insert(context.source_roots.end(), project.source_roots.begin(),
                              project.source_roots.end());
  context.source_roots.push_back(project.root);
  return context;
}

std::string Context::ChosenTarget() const {
  return targets().ChooseName(arguments.target, project ? project->target : "");
}

absl::StatusOr<Transport> Context::Reach(const std::string& target) const {
  ASSIGN_OR_RETURN(v1::Target loaded, targets().Load(target));
  return Transport(std::move(loaded), home);
}

absl::StatusOr<std::unique_ptr<AgentClient>> Context::Connect(const std::string& target) const {
  ASSIGN_OR_RETURN(const Transport transport, Reach(target));
  return AgentClient::Connect(transport);
}

ProgressCallback Context::progress() const { return on_progress ? on_progress : ShowProgress(); }

absl::StatusOr<DeployOptions> Context::deploy() const {
  const Project settings = project.value_or(Project());
  // `debug` says by itself that symbols are missing, and `run` needs none.
  PreflightOptions preflight{.library_paths = {ValueOf(launch.variables, "LD_LIBRARY_PATH")},
                             .expects_debug_information = arguments.verb == Verb::kDeploy};
  for (const auto& [name, other] : settings.launches) {
    preflight.library_paths.push_back(ValueOf(other.variables, "LD_LIBRARY_PATH"));
  }
  ASSIGN_OR_RETURN(v1::Checkout checkout, IdentifyCheckout(home, project));
  v1::Provenance provenance;
  v1::Provenance::Flags& flags = *provenance.mutable_flags();
  flags.set_profile(arguments.profile);
  flags.set_build_on(arguments.build_on);
  if (arguments.strip) flags.set_strip(*arguments.strip);
  const std::string folder_name = project ? project->name() : "default";
  return DeployOptions{.name = checkout.shares() ? settings.deploy_name : folder_name,
                       .tests_name = project ? folder_name + "-tests" : "",
                       .checkout = std::move(checkout),
                       .provenance = std::move(provenance),
                       .symbols = SymbolStore(home, symbols_cap),
                       .digest_cache = home / "cache/digests",
                       .project_root = settings.root,
                       .on_progress = progress(),
                       .strips = arguments.strip.value_or(settings.strips),
                       .preflight = preflight,
                       .is_forced = arguments.force};
}

absl::StatusOr<faults::FaultInput> Context::OpenFaultInput(const std::string& name) const {
  const std::optional<Path> on_board = AsBoardPath(name);
  if (!on_board) return faults::FaultInput::Open(name, name);
  ASSIGN_OR_RETURN(const auto agent, Connect(ChosenTarget()));
  return faults::FaultInput::Fetch(
      name, [&](const Path& copy) { return agent->DownloadTo(*on_board, copy); });
}

absl::StatusOr<v1::Explanation> Context::Explain(const faults::FaultInput& input) const {
  return input.Explain(faults::SourceFinder(SourceMap(source_roots)), SymbolStore(home));
}

bool Context::PrintJson(const google::protobuf::Message& report) const {
  if (arguments.json) std::cout << ToJson(report, JsonStyle::kReport).value_or("");
  return arguments.json;
}

}  // namespace jdbg::cli
