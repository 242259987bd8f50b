#include "client/ops/test.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/fd.h"
#include "base/status.h"
#include "client/lib/ci/suite.h"
#include "client/lib/ci/suite_folder.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/deploy/program.h"
#include "client/lib/project/project.h"
#include "client/lib/target/launch.h"
#include "client/lib/target/transport.h"
#include "client/ops/build.h"
#include "client/ops/launch.h"
#include "client/ops/report_writer.h"
#include "proto/fields.h"

namespace jdbg::ops {
namespace {

constexpr uint32_t kMaxJobs = 8;

absl::StatusOr<Project> ProjectToTest(const Workspace& workspace, const v1::ProjectRequest& flags) {
  if (!workspace.project || !workspace.project->has_cmake() ||
      !workspace.project->build.command.empty()) {
    return absl::NotFoundError(
        "there is no CMake project here that jdbg builds\nGo to its folder. Run other tests with "
        "`jdbg run PROGRAM --junit FILE`.");
  }
  RETURN_IF_ERROR(CheckBuildFlags(flags));
  return WithFlags(flags, *workspace.project);
}

// As CTest's options.
std::vector<std::string> SelectionOf(const v1::TestRequest& request) {
  std::vector<std::string> words;
  for (const auto& [option, pattern] : {std::pair{"-R", request.tests_regex()},
                                        {"-E", request.exclude_regex()},
                                        {"-L", request.label_regex()},
                                        {"-LE", request.label_exclude()}}) {
    if (!pattern.empty()) words.insert(words.end(), {option, pattern});
  }
  return words;
}

absl::StatusOr<ci::SuiteOptions> ChooseSuiteOptions(const Workspace& workspace,
                                                    const v1::TestRequest& request,
                                                    const LaunchChoice& choice,
                                                    const Project& project) {
  const v1::VerdictOptions& wanted = request.options();
  ASSIGN_OR_RETURN(DeployOptions deploy,
                   ChooseDeployOptions(workspace, choice.build, choice.settings.variables));
  ci::SuiteOptions options{.project = project,
                           .settings = choice.settings.board,
                           .deploy = std::move(deploy),
                           .selection = SelectionOf(request),
                           .repeat = std::max(wanted.repeat(), 1U),
                           .fetch = ToVector(wanted.fetch())};
  if (wanted.has_timeout_seconds()) options.timeout_seconds = wanted.timeout_seconds();
  for (const std::string& name : workspace.ChosenTargets()) {
    ASSIGN_OR_RETURN(Transport board, workspace.Reach(name));
    options.boards.push_back(std::move(board));
  }

  suite::Plan& plan = options.plan;
  plan.set_jobs(std::max(request.jobs(), 1U));
  *plan.mutable_environment() = ToField(choice.settings.variables);
  *plan.mutable_setup_scripts() = ToField(choice.settings.setup);
  plan.set_grace_seconds(request.has_grace_seconds() ? request.grace_seconds()
                                                     : kUnattendedGraceSeconds);
  if (const auto catching = ChooseCatch(wanted)) *plan.mutable_catch_faults() = *catching;
  for (const Path& root : workspace.source_roots)
    plan.add_source_roots(std::filesystem::absolute(root));
  return options;
}

}  // namespace

absl::StatusOr<v1::TestReport> Test(const Caller& caller, const v1::TestRequest& request,
                                    const TestListener& listener) {
  if (request.jobs() > kMaxJobs)
    return absl::InvalidArgumentError("a board runs at most 8 tests at once\nGive fewer jobs.");
  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::Open(caller, absl::StrJoin(request.targets(), ","),
                                   ToVector(request.source_roots())));
  v1::StartRequest::Launch launch;
  launch.set_profile(request.profile());
  launch.set_build_on(request.build_on());
  *launch.mutable_environment() = request.environment();
  *launch.mutable_setup() = request.setup();
  launch.set_guard(request.guard());
  launch.set_catch_nan(request.catch_nan());
  RETURN_IF_ERROR(CheckCheckers(launch, request.options(), /*is_check=*/false));
  ASSIGN_OR_RETURN(LaunchChoice choice, ChooseLaunch(workspace, launch, request.board()));
  *choice.build.mutable_options() = request.build_options();
  ASSIGN_OR_RETURN(const Project project, ProjectToTest(workspace, choice.build));
  ASSIGN_OR_RETURN(const Fd lock, ci::SuiteFolder::Of(project.root).Begin(caller.job));
  ASSIGN_OR_RETURN(ReportWriter writer,
                   ReportWriter::Begin(workspace, request.options(), /*writes_results=*/true,
                                       choice.settings.variables, project.name()));

  absl::StatusOr<ci::SuiteOptions> options =
      ChooseSuiteOptions(workspace, request, choice, project);
  if (!options.ok()) return writer.Finish(options.status());
  options->on_result = listener.on_result;
  options->plan.set_results_folder(writer.results().path());
  const absl::Status status = ci::RunSuite(*options, writer.report());
  if (listener.on_totals && !writer.report().tests().empty())
    listener.on_totals(writer.report(), writer.results().path());
  return writer.Finish(status);
}

}  // namespace jdbg::ops
