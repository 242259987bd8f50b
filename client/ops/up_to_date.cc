#include "client/ops/up_to_date.h"

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/build/source_stamp.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/deploy/file_set.h"
#include "client/lib/project/project.h"
#include "client/ops/build.h"
#include "client/ops/deploy.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {
namespace {

// The flags of the deploy, under those of this request.
v1::ProjectRequest WithDeployFlags(v1::ProjectRequest request, const v1::Provenance::Flags& flags) {
  if (request.profile().empty()) request.set_profile(flags.profile());
  if (request.build_on().empty()) request.set_build_on(flags.build_on());
  *request.mutable_options() = flags.options();
  if (flags.has_strip()) request.set_strip(flags.strip());
  return request;
}

// A program that an earlier command has deployed.
class EarlierDeploy {
 public:
  EarlierDeploy(const Workspace& workspace, const LaunchChoice& asked,
                const v1::DeployedProgram& deployed)
      : workspace_(workspace),
        asked_(asked),
        deployed_(deployed),
        name_(Printable(Path(deployed.entry().path()).filename().string())),
        sent_(deployed.has_own_provenance() ? deployed.own_provenance() : deployed.provenance()),
        flags_(WithDeployFlags(asked.build, sent_.flags())) {}

  // Returns the new build's id, or zero if the deployed one is to run.
  absl::StatusOr<uint64_t> Update(AgentClient& agent) {
    ASSIGN_OR_RETURN(DeployOptions options,
                     ChooseDeployOptions(workspace_, flags_, asked_.settings.variables));
    if (!deployed_.has_provenance() || sent_.sender().user_id() != options.checkout.user_id() ||
        (deployed_.is_own() && sent_.sender().id() != options.checkout.id())) {
      const std::string origin =
          deployed_.has_provenance()
              ? absl::StrCat(sent_.sender().user(), ", from ", Printable(sent_.source()))
              : "an earlier release of jdbg";
      return RunAsItIs(
          absl::StrCat(name_, " was deployed by ", origin, ", so it may differ from your files"));
    }
    const bool is_own = deployed_.is_own();
    const bool can_update =
        is_own && asked_.may_rebuild && deployed_.purpose() == v1::Manifest::PURPOSE_PROGRAMS;
    ASSIGN_OR_RETURN(const std::string reason, WhyOutOfDate(is_own));
    if (reason.empty()) {
      NoteWhatRuns(is_own);
      return 0;
    }
    if (!can_update || Lstat(sent_.source()).st_mode == 0)
      return RunAsItIs(name_ + " is out of date: " + reason);
    workspace_.job.Tell(absl::StrCat("deploying ", name_, " again, because ", reason));
    options.provenance.set_is_for_one_run(sent_.is_for_one_run());
    options.will_run = true;
    ASSIGN_OR_RETURN(const v1::DeployReport report,
                     project_ ? BuildAndDeploy(workspace_, agent, *project_, options)
                              : jdbg::Deploy(agent, {ReadyRoot()}, options));
    NoteProfile();
    return report.build();
  }

 private:
  Root ReadyRoot() const { return {sent_.source(), sent_.origin(), sent_.origin()}; }

  void FindSourceProject(bool is_own) {
    const Path source = sent_.source();
    const bool is_lone = (source.extension() == ".cu" && !IsFolder(source)) ||
                         source == FindMakefile(source.parent_path());
    if (is_lone) {
      project_ = LoneProject(workspace_, flags_, source);
    } else if (is_own) {
      project_ = workspace_.project;
    } else {
      project_ = FindProject(source).value_or(std::nullopt);
    }
    if (!project_ && IsFile(source / "CMakeLists.txt")) project_ = Project{.root = source};
    if (!project_) return;
    configured_profile_ = workspace_.project.value_or(*project_).build.profile;
    if (is_lone && !workspace_.project) configured_profile_ = BuildSettings().profile;
    project_ = WithFlags(flags_, *std::move(project_));
  }

  // Empty if it is up to date.
  absl::StatusOr<std::string> WhyOutOfDate(bool is_own) {
    if (IsBuiltOrigin(sent_.origin())) FindSourceProject(is_own);
    if (sent_.profile().empty() && !(project_ && project_->compiles())) {
      RETURN_IF_ERROR(RefuseBuildFlags(asked_.build, "jdbg does not build " + name_));
    }
    if (deployed_.has_own_provenance()) {
      return Printable(absl::StrCat(deployed_.provenance().sender().user(),
                                    " has replaced it, from ", deployed_.provenance().source()));
    }
    if (!deployed_.edited().empty())
      return Printable(deployed_.edited(0)) + " was changed or removed on the board";
    const std::string source = Printable(sent_.source());
    if (Lstat(sent_.source()).st_mode == 0) return source + " is gone";
    if (!project_) {
      const bool is_same =
          FileSet::List({ReadyRoot()}).value_or(FileSet()).Stamp(sent_.origin()) == sent_.stamp();
      return is_same ? "" : source + " has changed";
    }
    if (!sent_.profile().empty() && project_->build.profile != sent_.profile()) {
      return absl::StrCat("its profile is ", sent_.profile(), " and not ", project_->build.profile);
    }
    if (!sent_.profile().empty() &&
        project_->build.place == (sent_.is_built_on_board() ? "host" : "board")) {
      return absl::StrCat("it was built on the ", sent_.is_built_on_board() ? "board" : "host");
    }
    return SourceStamp(*project_).Finish(sent_.build_folder()) == sent_.stamp()
               ? ""
               : "its files have changed";
  }

  absl::StatusOr<uint64_t> RunAsItIs(const std::string& problem) const {
    RETURN_IF_ERROR(
        RefuseBuildFlags(asked_.build, "this command cannot build " + name_ + " again"));
    workspace_.job.Warn(absl::StrCat(
        problem, deployed_.purpose() == v1::Manifest::PURPOSE_TESTS
                     ? "\n`jdbg test` builds it again."
                 : deployed_.is_own() ? "\n`jdbg deploy` sends your present files."
                                      : "\n`jdbg deploy` in its project sends the present files."));
    return 0;
  }

  void NoteWhatRuns(bool is_own) const {
    if (!is_own && workspace_.project)
      workspace_.job.Tell(Printable(absl::StrCat(name_, " was deployed from ", sent_.source())));
    NoteProfile();
  }

  void NoteProfile() const {
    if (!project_ || !project_->compiles() || !asked_.build.profile().empty() ||
        project_->build.profile == configured_profile_)
      return;
    workspace_.job.Tell(absl::StrCat(name_, " has the profile ", project_->build.profile,
                                     ", as it was deployed. --profile ", configured_profile_,
                                     " changes that"));
  }

  const Workspace& workspace_;
  const LaunchChoice& asked_;
  const v1::DeployedProgram& deployed_;
  const std::string name_;
  // By this checkout, if it has ever sent these files.
  const v1::Provenance& sent_;
  const v1::ProjectRequest flags_;
  // Unset for ready files.
  std::optional<Project> project_;
  std::string configured_profile_;
};

}  // namespace

absl::StatusOr<BoardProgram> ResolveUpToDate(const Workspace& workspace, AgentClient& agent,
                                             const LaunchChoice& choice) {
  const std::string& name = choice.settings.program;
  const Path file = workspace.Resolve(name);
  ASSIGN_OR_RETURN(DeployOptions options,
                   ChooseDeployOptions(workspace, choice.build, choice.settings.variables));
  if (IsCudaFile(file)) {
    options.provenance.set_is_for_one_run(true);
    ASSIGN_OR_RETURN(
        const v1::DeployReport report,
        BuildAndDeploy(workspace, agent, LoneProject(workspace, choice.build, file), options));
    return FindInBuild(agent, Path(name).stem(), options, report.build());
  }
  // A copy of it would have lost its packages.
  if (IsFile(file) && file.filename().string().starts_with("python") &&
      IsFile(file.parent_path() / "../pyvenv.cfg")) {
    if (agent.target().has_local())
      return BoardProgram{std::filesystem::absolute(file), workspace.absolute_folder()};
    return absl::InvalidArgumentError(
        name +
        " belongs to a virtual environment of this machine\nName the board's as :/its/path, or "
        "give it to --python with a script.");
  }
  if (AsBoardPath(name) || (!IsPlainRelativePath(name) && IsFile(file))) {
    RETURN_IF_ERROR(RefuseBuildFlags(choice.build, "jdbg does not build " + name));
  }
  ASSIGN_OR_RETURN(BoardProgram program, ResolveProgram(agent, name, options));
  if (!program.earlier) {
    RETURN_IF_ERROR(RefuseBuildFlags(choice.build, "jdbg does not build " + name));
    return program;
  }
  ASSIGN_OR_RETURN(const uint64_t build,
                   EarlierDeploy(workspace, choice, *program.earlier).Update(agent));
  if (build == 0) return program;
  return FindInBuild(agent, name, options, build);
}

}  // namespace jdbg::ops
