#include "client/lib/build/builder.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/lib/build/board_build.h"
#include "client/lib/build/build_place.h"
#include "client/lib/build/host_build.h"
#include "client/lib/build/source_stamp.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

BuildSite ChooseSite(const BuildRequest& request, bool is_on_board) {
  const Project& project = request.project;
  const Platform& platform = request.platform;
  std::string name = absl::StrReplaceAll(platform.Describe(), {{", ", "-"}});
  if (is_on_board || !platform.sysroot.empty())
    absl::StrAppend(&name, is_on_board ? "-on-" : "-", platform.target);
  if (project.build.profile != "debug") absl::StrAppend(&name, "-", project.build.profile);
  if (!project.build.preset.empty())
    absl::StrAppend(&name, "-", absl::StrReplaceAll(project.build.preset, {{"/", "_"}}));
  if (!project.lone_file.empty()) absl::StrAppend(&name, "-", project.lone_file.stem().string());
  const std::string own = request.for_tests ? name + "-tests" : name;
  return {own, name, project.root / ".jdbg/build" / own};
}

std::string OriginOf(const Project& project) {
  if (project.lone_file.empty()) return std::string(kBuildOrigin);
  return absl::StrCat(kBuildOrigin, "/", project.is_makefile() ? project.name() + "." : "",
                      project.lone_file.filename().string());
}

class Builder {
 public:
  // With no compilers, the board builds.
  Builder(const BuildRequest& request, std::optional<Compilers> compilers)
      : request_(request),
        project_(request.project),
        compilers_(std::move(compilers)),
        is_on_board_(project_.compiles() && !compilers_),
        site_(ChooseSite(request, is_on_board_)) {}

  bool lacks_cuda() const { return on_host_.lacks_cuda; }

  absl::StatusOr<Built> Run() {
    if (const absl::Status made = MakeFolders(site_.folder); !made.ok()) {
      return WithNextStep(made, kReadOnlyProjectAdvice);
    }
    const Path ignore = project_.root / ".jdbg/.gitignore";
    if (!IsFile(ignore)) RETURN_IF_ERROR(ReplaceFile(ignore, "*\n"));
    ASSIGN_OR_RETURN(const Fd lock, request_.job().Lock(project_.root / ".jdbg/locks" / site_.name,
                                                        "another build of this checkout"));
    const SourceStamp stamp(project_);
    site_.data_stamp = stamp.data();
    if (project_.compiles()) {
      Announce();
      RETURN_IF_ERROR(is_on_board_ ? RunOnBoard() : RunOnHost(stamp));
    }
    for (const std::string& path : project_.deploy_paths) RETURN_IF_ERROR(AddListedPath(path));
    for (Root& root : built_.roots) root.origin = OriginOf(project_);
    Describe(stamp);
    return std::move(built_);
  }

 private:
  void Announce() const {
    const Platform& platform = request_.platform;
    const std::string& profile = project_.build.profile;
    request_.job().Tell(absl::StrCat(
        "building ",
        project_.lone_file.empty() || project_.is_makefile()
            ? project_.name()
            : project_.lone_file.filename().string(),
        is_on_board_ ? " on '" : " for '", platform.target, "' (", platform.Describe(),
        platform.sm == 0 ? ", no GPU found" : "", profile == "debug" ? "" : ", " + profile,
        platform.sysroot.empty() ? "" : ", against its own libraries", ")"));
  }

  absl::Status RunOnHost(const SourceStamp& stamp) {
    const bool is_backdated = stamp.HasBackdatedSource(site_.folder);
    if (is_backdated) {
      request_.job().Tell(
          "building everything again, because a source was replaced by one with an older time");
    }
    RETURN_IF_ERROR(
        BuildOnHost(request_, site_, *compilers_, is_backdated || project_.build.cleans, on_host_));
    built_.roots = on_host_.roots;
    stamp.SaveOtherInputs(site_.folder, request_.for_tests ? request_.for_tests->alias_prefix : "");
    return absl::OkStatus();
  }

  absl::Status RunOnBoard() {
    ASSIGN_OR_RETURN(AgentClient* const agent, request_.connect());
    ASSIGN_OR_RETURN(built_.roots, on_board_.emplace(*agent, request_, site_).Run());
    built_.board_copy = on_board_->board_copy();
    return absl::OkStatus();
  }

  // A path in the project keeps its place in the deploy. Any other goes to the top.
  absl::Status AddListedPath(const std::string& listed) {
    absl::string_view rest = listed;
    const bool is_built = absl::ConsumePrefix(&rest, kInBuildFolder);
    Path relative = Path(std::string(rest)).lexically_normal();
    if (!relative.has_filename()) relative = relative.parent_path();
    const bool is_inside = IsPlainRelativePath(relative.string());
    Path source = (is_built ? site_.folder : project_.root) / relative;
    if (on_board_ && !project_.build.command.empty() && is_inside) {
      const Path copies = site_.folder / "fetched" / std::to_string(built_.roots.size());
      ASSIGN_OR_RETURN(source, on_board_->FetchMade(relative, is_built, copies));
    }
    std::error_code error;
    source = std::filesystem::canonical(source, error);
    if (error) {
      return absl::NotFoundError(absl::StrCat("jdbg.toml lists '", listed,
                                              "' to deploy, which is not there\n",
                                              "Check that path, and that the build makes it."));
    }
    const Path destination = is_inside ? relative : source.filename();
    // It takes the place of what the build has put there.
    std::erase_if(built_.roots, [&](const Root& root) {
      return root.origin.empty() && root.source != source && root.destination == destination &&
             !IsFolder(root.source);
    });
    built_.roots.push_back({source, destination, OriginOf(project_)});
    return absl::OkStatus();
  }

  void Describe(const SourceStamp& stamp) {
    const Path folder = on_board_ && request_.for_tests ? on_board_->tests_folder() : site_.folder;
    v1::Provenance& provenance = built_.provenance;
    provenance.set_origin(OriginOf(project_));
    provenance.set_source(project_.lone_file.empty() ? project_.root : project_.lone_file);
    provenance.set_stamp(stamp.Finish(folder));
    if (project_.compiles()) provenance.set_profile(project_.build.profile);
    provenance.set_build_folder(folder);
    const ProfileRules on_host(project_.build, request_.platform, site_.folder);
    provenance.set_calls_folder((on_board_ ? on_board_->rules() : on_host).calls_folder());
    provenance.set_is_built_on_board(is_on_board_);
    v1::BuildReport& report = built_.report;
    report.set_architecture(request_.platform.architecture);
    report.set_sm(request_.platform.sm);
    report.set_folder(folder);
    report.set_profile(project_.build.profile);
    report.set_sysroot(request_.platform.sysroot);
    for (const Root& root : built_.roots)
      report.add_artifacts(root.source.lexically_relative(folder));
  }

  const BuildRequest& request_;
  const Project& project_;
  const std::optional<Compilers> compilers_;
  const bool is_on_board_;
  BuildSite site_;
  HostResults on_host_;
  std::optional<BoardBuild> on_board_;
  Built built_;
};

}  // namespace

absl::StatusOr<Built> BuildProject(BuildRequest request) {
  if (!request.project.compiles()) return Builder(request, std::nullopt).Run();
  ASSIGN_OR_RETURN(std::optional<Compilers> compilers, ChooseBuildPlace(request));
  Builder builder(request, std::move(compilers));
  absl::StatusOr<Built> built = builder.Run();
  // It needs CUDA, though it has no kernel of its own.
  if (!builder.lacks_cuda() || !MovesToBoard(request, built.status(), true)) return built;
  request.platform.sysroot.clear();
  return Builder(request, std::nullopt).Run();
}

}  // namespace jdbg
