#include "client/ops/launch.h"

#include <map>

#include <unistd.h>
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/elf_image.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/board/lease_request.h"
#include "client/lib/deploy/program.h"
#include "client/lib/deploy/python_imports.h"
#include "client/lib/project/environment_file.h"
#include "client/lib/run/python.h"
#include "client/lib/run/setup_script.h"
#include "client/ops/build.h"
#include "client/ops/deploy.h"
#include "client/ops/up_to_date.h"
#include "proto/fields.h"
#include "re2/re2.h"
#include "recorder/format.h"

namespace jdbg::ops {
namespace {

absl::Status RefuseChecksWithoutRecorder() {
  return absl::InvalidArgumentError(
      "--guard and --catch need the recorder, which --dump off leaves out\nLeave out --dump off.");
}

std::optional<BuildRecord> FindOwnBuild(const v1::DeployedProgram& program) {
  const v1::Provenance& built = program.provenance();
  const Path folder = Path(built.calls_folder()).lexically_normal();
  // The board has named it, and this machine will run the commands in it.
  const bool is_own_folder = absl::StrContains(folder.string(), "/.jdbg/build/") &&
                             Lstat(folder.parent_path()).st_uid == geteuid();
  if (!program.is_own() || built.profile().empty() || folder.empty() ||
      program.purpose() != v1::Manifest::PURPOSE_PROGRAMS ||
      (!built.is_built_on_board() && !is_own_folder))
    return std::nullopt;
  return BuildRecord{folder, built.is_built_on_board(), built.profile() != "release"};
}

absl::Status AddChecks(const v1::StartRequest::Launch& request, Environment& variables) {
  std::vector<const char*> checks;
  if (request.guard()) checks.push_back(recorder::kGuardCheck);
  if (request.catch_nan()) checks.push_back(recorder::kNanCheck);
  if (checks.empty()) return absl::OkStatus();
  if (request.no_recorder()) return RefuseChecksWithoutRecorder();
  variables[recorder::kChecksVariable] = absl::StrJoin(checks, ",");
  if (request.guard()) variables.emplace(recorder::kNoTorchCacheVariable, "1");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCheckers(const v1::StartRequest::Launch& launch,
                           const v1::VerdictOptions& options, bool is_check) {
  static const LazyRE2 kOption = {R"((?s)--?\w[\w-]*(?:=.*)?)"};
  static const LazyRE2 kOwnOption = {"--(?:tool|log-file|xml|prefix|quiet|save|read)(?:=.*)?|-q"};
  for (const std::string& word : options.sanitizer_options()) {
    if (!is_check && options.sanitize().empty())
      return absl::InvalidArgumentError(
          "--sanitizer-option needs a sanitizer\nAdd --sanitize TOOL.");
    if (!RE2::FullMatch(word, *kOption)) {
      return absl::InvalidArgumentError(Printable(
          "'" + word +
          "' is not an option\nGive each as one word: --sanitizer-option=--leak-check=full"));
    }
    if (RE2::FullMatch(word, *kOwnOption)) {
      return absl::InvalidArgumentError(
          Printable("with the sanitizer's option " + word +
                    ", jdbg could not read its report\nLeave it out."));
    }
  }
  if (!launch.guard() && !launch.catch_nan()) return absl::OkStatus();
  if (!options.sanitize().empty()) {
    return absl::InvalidArgumentError(
        "--guard and --catch do not work under --sanitize\n`jdbg check` runs them one after "
        "another.");
  }
  return options.dump() == "off" ? RefuseChecksWithoutRecorder() : absl::OkStatus();
}

absl::StatusOr<LaunchChoice> ChooseLaunch(
    const Workspace& workspace, const v1::StartRequest::Launch& request,
    const google::protobuf::Map<std::string, std::string>& board) {
  RETURN_IF_ERROR(
      CheckChoice("place for the debugger", request.debugger_on(), {"auto", "board", "host"}));
  const Project project = workspace.project.value_or(Project());
  const auto named = project.launches.find(request.program());
  LaunchChoice choice{
      .settings = named != project.launches.end()
                      ? named->second
                      : LaunchSettings{.program = request.program(), .board = project.board},
      .may_rebuild = !request.has_deploy() || request.deploy()};
  choice.build.set_profile(request.profile());
  choice.build.set_build_on(request.build_on());
  RETURN_IF_ERROR(CheckBuildFlags(choice.build));

  LaunchSettings& settings = choice.settings;
  if (!request.arguments().empty()) settings.arguments = ToVector(request.arguments());
  if (!request.folder().empty()) settings.folder = request.folder();
  if (!request.setup().empty()) settings.setup = ToVector(request.setup());
  if (!request.python().empty()) settings.python = request.python();
  if (!request.child().empty()) settings.child = request.child();
  if (!request.debugger_on().empty()) settings.debugger_on = request.debugger_on();
  if (!request.environment_file().empty()) {
    ASSIGN_OR_RETURN(const Environment variables,
                     ReadEnvironmentFile(workspace.Resolve(request.environment_file())));
    for (const auto& [name, value] : variables) settings.variables[name] = value;
  }
  for (const auto& [name, value] : request.environment()) {
    if (!IsVariableName(name)) {
      return absl::InvalidArgumentError(
          "'" + name + "' is not a variable's name\nA name has letters, digits and underscores.");
    }
    settings.variables[name] = value;
  }
  RETURN_IF_ERROR(AddChecks(request, settings.variables));
  HideFromLog(settings.variables);
  HideFromLog(settings.arguments);
  for (const auto& [key, text] : std::map<std::string, std::string>(board.begin(), board.end()))
    RETURN_IF_ERROR(settings.board.Set(key, text));
  return choice;
}

absl::StatusOr<Launch> PrepareLaunch(const Workspace& workspace, AgentClient& agent,
                                     const LaunchChoice& choice) {
  const LaunchSettings& settings = choice.settings;
  Launch launch{.arguments = settings.arguments,
                .variables = settings.variables,
                .folder = BoardHome(agent),
                .grace_seconds = choice.grace_seconds};
  if (!settings.program.empty()) {
    ASSIGN_OR_RETURN(const BoardProgram program, ResolveUpToDate(workspace, agent, choice));
    launch.pin = program.pin;
    if (program.earlier) launch.build = FindOwnBuild(*program.earlier);
    launch.program = program.path;
    launch.folder = program.folder;
  }
  if (!settings.folder.empty()) launch.folder /= OnBoard(agent, settings.folder);
  RETURN_IF_ERROR(ApplySetupScripts(agent, settings.setup, launch));
  HideFromLog(launch.variables);
  if (!settings.python.empty() || launch.program.extension() == ".py" ||
      IsPythonScript(workspace.Resolve(settings.program))) {
    const std::string wanted = OnBoard(agent, settings.python);
    RETURN_IF_ERROR(ChooseInterpreter(agent, wanted, choice.is_debugged, launch));
  }
  if (choice.terminal) {
    launch.terminal = choice.terminal->size;
    if (!choice.terminal->type.empty()) launch.variables.emplace("TERM", choice.terminal->type);
  }
  return launch;
}

std::optional<v1::StartSession::Catch> ChooseCatch(const v1::VerdictOptions& options) {
  if (options.dump() == "off" && options.sanitize().empty()) return std::nullopt;
  v1::StartSession::Catch wanted;
  wanted.set_sanitizer(options.sanitize());
  *wanted.mutable_sanitizer_options() = options.sanitizer_options();
  wanted.set_full_dump(options.dump() == "full");
  wanted.set_accepts_unseen_faults(options.dump() == "off");
  return wanted;
}

std::vector<Path> SourceRootsOf(const Workspace& workspace, const LaunchChoice& choice) {
  std::vector<Path> roots = workspace.source_roots;
  const Path script = workspace.Resolve(choice.settings.program);
  if (IsFile(script) && IsPythonScript(script))
    roots.insert(roots.begin(), script.lexically_normal().parent_path());
  return roots;
}

absl::Status AskForLease(const AgentClient& agent, const BoardOptions& board,
                         const std::string& purpose, const std::vector<v1::Gpu>& debugged,
                         Launch& launch) {
  ASSIGN_OR_RETURN(launch.lease, MakeLeaseRequest(agent, board, purpose, debugged));
  launch.on_lease = ShowLeaseEvents(agent);
  return absl::OkStatus();
}

absl::Status AskForLeaseToDebug(const AgentClient& agent, const BoardOptions& board,
                                const std::string& purpose, const debug::DebuggerChoice& choice,
                                Launch& launch) {
  if (!choice.limitation.empty()) agent.job().Warn(choice.limitation);
  return AskForLease(agent, board, purpose,
                     choice.can_stop_in_kernels ? choice.gpus : std::vector<v1::Gpu>(), launch);
}

absl::Status DeployIfWanted(const Workspace& workspace, const v1::StartRequest::Launch& request,
                            const LaunchChoice& choice) {
  const std::string& program = choice.settings.program;
  const Path file = workspace.Resolve(program);
  // A binary that has the name of a project's program may be an old build of it.
  const bool is_ready_file = IsFile(file) && (Path(program).has_parent_path() ||
                                              !workspace.project || !ElfImage::Open(file).ok());
  const bool is_wanted = request.has_deploy()
                             ? request.deploy()
                             : !request.deploy_only_if_outdated() && !AsBoardPath(program) &&
                                   !is_ready_file && ProjectToBuild(workspace, choice.build).ok();
  if (!is_wanted) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::DeployReport report,
                   Deploy({workspace.folder, workspace.named_target, workspace.job}, choice.build));
  workspace.job.Tell(absl::StrCat("deployed to ", report.target(), ":", report.folder()));
  return absl::OkStatus();
}

}  // namespace jdbg::ops
