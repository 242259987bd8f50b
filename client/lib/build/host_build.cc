#include "client/lib/build/host_build.h"

#include "absl/strings/str_cat.h"
#include "client/lib/build/build_results.h"
#include "client/lib/build/cmake_build.h"
#include "client/lib/build/cmake_freshness.h"
#include "client/lib/build/cmake_install.h"
#include "client/lib/build/command_rebuild.h"
#include "client/lib/build/lone_file.h"
#include "client/lib/build/makefile_build.h"
#include "client/lib/build/profiles.h"
#include "client/lib/build/toolchain.h"

namespace jdbg {
namespace {

constexpr const char* kCompileCommands = "compile_commands.json";
constexpr const char* kIdentity = "jdbg-toolchain.txt";

class HostBuild {
 public:
  HostBuild(const BuildRequest& request, const BuildSite& site, const Toolchain& toolchain,
            bool starts_afresh)
      : request_(request),
        project_(request.project),
        site_(site),
        folder_(site.folder),
        toolchain_(toolchain),
        starts_afresh_(starts_afresh) {}

  absl::StatusOr<std::vector<Root>> Run() const {
    if (project_.is_makefile()) return RunMake();
    RETURN_IF_ERROR(PrepareFolder(""));
    return project_.build.command.empty() ? RunCmake() : RunCommand();
  }

 private:
  // The mirror's files have the board's times, so no build would notice that they changed.
  absl::Status PrepareFolder(const std::string& more) const {
    const Path file = folder_ / kIdentity;
    const std::string identity = toolchain_.identity + more;
    if (!starts_afresh_ && ReadFile(file).value_or("") == identity) return absl::OkStatus();
    RETURN_IF_ERROR(RemoveTree(folder_));
    RETURN_IF_ERROR(MakeFolders(folder_));
    return ReplaceFile(file, identity);
  }

  absl::Status RunTool(const std::vector<std::string>& words, Environment environment,
                       const Path& folder) const {
    environment["PWD"] = folder;
    ASSIGN_OR_RETURN(
        const ExitStatus exit,
        request_.job().RunTool(
            {.arguments = toolchain_.Wrap(words), .environment = environment, .folder = folder}));
    return exit.ok() ? absl::OkStatus() : toolchain_.Explain(BuildFailed());
  }

  absl::StatusOr<std::vector<Root>> RunMake() const {
    ASSIGN_OR_RETURN(const MakefileBuild make, MakefileBuild::Of(project_));
    RETURN_IF_ERROR(PrepareFolder(make.Identity()));
    RETURN_IF_ERROR(make.UpdateCopy(folder_ / "copy"));
    const Path tree = folder_ / "copy" / make.place();
    const absl::Status status = RunTool(make.Command(), toolchain_.for_command, tree);
    if (!make.LinkSources(folder_ / "copy")) RETURN_IF_ERROR(RemoveTree(folder_ / kIdentity));
    if (absl::IsFailedPrecondition(status)) return MakeFailed();
    RETURN_IF_ERROR(status);
    return ListMadeFiles(tree, [&](const Path& path) {
      return make.IsSource(path) && !make.WasRewritten(path, tree);
    });
  }

  absl::StatusOr<std::vector<Root>> RunCommand() const {
    Environment environment = toolchain_.for_command;
    environment["JDBG_BUILD_FOLDER"] = folder_;
    if (project_.build.jobs != 0) AskForJobs(project_.build.jobs, environment);
    const Path record = project_.root / ".jdbg/last-build";
    if (starts_afresh_) RETURN_IF_ERROR(ReplaceFile(record, ""));
    const CommandRebuild rebuild(project_, record, site_.name + toolchain_.identity);
    RETURN_IF_ERROR(rebuild.Begin(environment));
    const absl::Status status =
        RunTool({"/bin/sh", "-c", project_.build.command}, environment, project_.root);
    LinkCompileCommands();
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(rebuild.Finish());
    return std::vector<Root>();
  }

  absl::StatusOr<std::vector<Root>> RunCmake() const {
    ASSIGN_OR_RETURN(const Path source,
                     project_.lone_file.empty() ? project_.root : WriteLoneProject(project_));
    const absl::Status status =
        BuildWithCmake(source, request_, toolchain_, folder_, site_.data_stamp);
    // An editor is most wanted when the build fails.
    if (!request_.for_tests) LinkCompileCommands();
    RETURN_IF_ERROR(status);
    if (request_.for_tests) return std::vector<Root>();
    // An install would miss the other targets.
    const Path stage = project_.build.only.empty() ? folder_ / "jdbg-install" : Path();
    if (!stage.empty()) RETURN_IF_ERROR(StageInstall(folder_, stage, request_.job()));
    ASSIGN_OR_RETURN(const std::vector<Path> artifacts, ListOwnResults(folder_));
    return ChooseCmakeResults({stage, folder_, artifacts}, request_.job());
  }

  // Editors look in the project's root. One that the user put there stays.
  void LinkCompileCommands() const {
    const Path link = project_.root / kCompileCommands;
    if (Lstat(link).st_mode != 0 && !ReadLink(link).starts_with(".jdbg/")) return;
    for (const Path& file : {folder_ / kCompileCommands, folder_ / "build" / kCompileCommands}) {
      if (IsFile(file))
        return ReplaceLink(link, file.lexically_relative(project_.root)).IgnoreError();
    }
  }

  const BuildRequest& request_;
  const Project& project_;
  const BuildSite& site_;
  const Path& folder_;
  const Toolchain& toolchain_;
  const bool starts_afresh_;
};

}  // namespace

absl::Status BuildOnHost(const BuildRequest& request, const BuildSite& site, Compilers compilers,
                         bool starts_afresh, HostResults& results) {
  const Project& project = request.project;
  ProfileRules rules(project.build, request.platform, site.folder);
  if (request.for_tests) {
    v1::CompilerRules::Reuse& reuse = *rules.rules().mutable_reuse();
    reuse.set_name(site.name);
    reuse.set_twin_name(site.twin);
    reuse.set_alias_prefix(request.for_tests->alias_prefix);
    reuse.set_project_root(project.root.native().substr(reuse.alias_prefix().size()));
  } else if (!project.is_opaque()) {
    rules.rules().set_offers_objects(true);
  }
  ASSIGN_OR_RETURN(const Toolchain toolchain,
                   Toolchain::Write(project, request.platform, std::move(compilers), rules,
                                    project.root / ".jdbg/toolchains" / site.name));
  absl::StatusOr<std::vector<Root>> roots =
      HostBuild(request, site, toolchain, starts_afresh).Run();
  const std::string overridden = rules.Summarize(ReadFile(rules.notes_file()).value_or(""));
  if (!overridden.empty()) request.job().Tell(overridden);
  RETURN_IF_ERROR(RemoveTree(rules.notes_file()));
  results.lacks_cuda = !roots.ok() && roots.status() == toolchain.compilers.cuda_obstacle;
  ASSIGN_OR_RETURN(results.roots, std::move(roots));
  return absl::OkStatus();
}

}  // namespace jdbg
