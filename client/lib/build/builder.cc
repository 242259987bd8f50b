#include "client/lib/build/builder.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/elf_image.h"
#include "base/subprocess.h"
#include "client/lib/build/board_build.h"
#include "client/lib/build/cmake_artifacts.h"
#include "client/lib/build/cmake_build.h"
#include "client/lib/build/cmake_install.h"
#include "client/lib/build/command_rebuild.h"
#include "client/lib/build/lone_file.h"
#include "client/lib/build/profiles.h"
#include "client/lib/build/source_stamp.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

constexpr const char* kCompileCommands = "compile_commands.json";

// The deepest folder that holds `folder` and all of `paths`.
Path CommonFolder(Path folder, const std::vector<Path>& paths) {
  for (const Path& path : paths) {
    while (*path.lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  return folder;
}

struct Code {
  bool has_program = false;
  bool has_library = false;
};

absl::StatusOr<Code> FindCode(const std::vector<Root>& roots) {
  ASSIGN_OR_RETURN(const FileSet files, FileSet::List(roots));
  Code code;
  for (const auto& [path, item] : files.items()) {
    bool& has_such = IsLibrary(item.entry) ? code.has_library : code.has_program;
    has_such = has_such || (MayBeCode(item.entry) && ElfImage::Open(item.source).ok());
  }
  return code;
}

class Builder {
 public:
  Builder(AgentClient& agent, const Project& project, Platform platform)
      : agent_(agent), project_(project), platform_(std::move(platform)) {
    const BuildSettings& settings = project.build;
    name_ = absl::StrReplaceAll(platform_.Describe(), {{", ", "-"}});
    if (settings.is_on_board || !platform_.sysroot.empty()) {
      absl::StrAppend(&name_, settings.is_on_board ? "-on-" : "-", platform_.target);
    }
    if (settings.profile != "debug") absl::StrAppend(&name_, "-", settings.profile);
    if (settings.is_for_tests) absl::StrAppend(&name_, "-tests");
    if (!project.lone_file.empty()) {
      absl::StrAppend(&name_, "-", project.lone_file.stem().string());
      absl::StrAppend(&origin_, "/", project.lone_file.filename().string());
    }
    folder_ = project.root / ".jdbg/build" / name_;
  }

  absl::StatusOr<Built> Run(const DeployOptions& deploy) {
    if (const absl::Status made = MakeFolders(folder_); !made.ok()) {
      return WithNextStep(made, "Builds go there. Work in a copy of the project that is yours.");
    }
    const Path ignore = project_.root / ".jdbg/.gitignore";
    if (!IsFile(ignore)) RETURN_IF_ERROR(ReplaceFile(ignore, "*\n"));
    ASSIGN_OR_RETURN(const Fd lock, agent_.job().Lock(project_.root / ".jdbg/locks" / name_,
                                                      "another build of this checkout"));
    const SourceStamp stamp(project_);
    Path cmake_source;
    if (!project_.lone_file.empty()) {
      ASSIGN_OR_RETURN(cmake_source, WriteLoneProject(project_));
    } else if (project_.build.command.empty() && project_.has_cmake()) {
      cmake_source = project_.root;
    }
    if (!cmake_source.empty() || !project_.build.command.empty()) {
      Announce();
      RETURN_IF_ERROR(project_.build.is_on_board
                          ? BuildOnBoard(cmake_source, deploy)
                          : BuildOnHost(cmake_source, stamp.HasBackdatedSource(folder_)));
    }
    for (const std::string& path : project_.deploy_paths) RETURN_IF_ERROR(AddListedPath(path));

    if (project_.compiles() && !project_.build.is_on_board) stamp.SaveOtherInputs(folder_);
    v1::Provenance& provenance = built_.provenance;
    provenance.set_origin(origin_);
    provenance.set_source(project_.lone_file.empty() ? project_.root : project_.lone_file);
    provenance.set_stamp(stamp.Finish(folder_));
    if (project_.compiles()) provenance.set_profile(project_.build.profile);
    provenance.set_build_folder(folder_);
    provenance.set_is_built_on_board(project_.build.is_on_board);

    v1::BuildReport& report = built_.report;
    report.set_architecture(platform_.architecture);
    report.set_sm(platform_.sm);
    report.set_folder(folder_);
    report.set_profile(project_.build.profile);
    report.set_sysroot(platform_.sysroot);
    for (const Root& root : built_.roots)
      report.add_artifacts(root.source.lexically_relative(folder_));
    return std::move(built_);
  }

 private:
  Path LastBuildFile() const { return project_.root / ".jdbg/last-build"; }

  void Announce() const {
    const BuildSettings& settings = project_.build;
    agent_.job().Tell(absl::StrCat(
        "building ",
        project_.lone_file.empty() ? project_.name() : project_.lone_file.filename().string(),
        settings.is_on_board ? " on '" : " for '", platform_.target, "' (", platform_.Describe(),
        platform_.sm == 0 ? ", no GPU found" : "",
        settings.profile == "debug" ? "" : ", " + settings.profile,
        platform_.sysroot.empty() ? "" : ", against its own libraries", ")"));
  }

  absl::Status BuildOnHost(const Path& cmake_source, bool has_backdated_source) {
    ASSIGN_OR_RETURN(
        const Toolchain toolchain,
        Toolchain::Write(project_, platform_, project_.root / ".jdbg/toolchains" / name_));
    // The mirror's files have the board's times, so no build would notice that they changed.
    const Path identity = folder_ / "jdbg-toolchain.txt";
    if (has_backdated_source) {
      agent_.job().Tell(
          "building everything again, because a source was replaced by one with an older time");
      RETURN_IF_ERROR(ReplaceFile(LastBuildFile(), ""));
    }
    if (has_backdated_source || ReadFile(identity).value_or("") != toolchain.identity) {
      RETURN_IF_ERROR(RemoveTree(folder_));
      RETURN_IF_ERROR(MakeFolders(folder_));
      RETURN_IF_ERROR(ReplaceFile(identity, toolchain.identity));
    }
    const absl::Status status = cmake_source.empty()
                                    ? RunCommand(toolchain)
                                    : BuildWithCmake(cmake_source, project_.build.cmake_options,
                                                     toolchain, folder_, agent_.job());
    if (project_.build.is_for_tests) return status;
    // An editor is most wanted when the build fails.
    LinkCompileCommands();
    if (!status.ok() || cmake_source.empty()) return status;
    RETURN_IF_ERROR(StageInstall(folder_, folder_ / "jdbg-install", agent_.job()));
    return AddCmakeResults(folder_ / "jdbg-install", [&] { return ListArtifacts(folder_); });
  }

  absl::Status RunCommand(const Toolchain& toolchain) const {
    Command command{.arguments = {"/bin/sh", "-c", project_.build.command},
                    .environment = toolchain.for_command,
                    .folder = project_.root};
    (*command.environment)["JDBG_BUILD_FOLDER"] = folder_;
    const CommandRebuild rebuild(project_, LastBuildFile(), name_ + toolchain.identity);
    RETURN_IF_ERROR(rebuild.Begin(*command.environment));
    ASSIGN_OR_RETURN(const ExitStatus exit, agent_.job().RunTool(command));
    return exit.ok() ? rebuild.Finish() : toolchain.Explain(BuildFailed());
  }

  // Editors look in the project's root. One that the user put there stays.
  void LinkCompileCommands() const {
    const Path link = project_.root / kCompileCommands;
    std::error_code no_link;
    const bool is_ours =
        std::filesystem::read_symlink(link, no_link).string().starts_with(".jdbg/");
    if (Lstat(link).st_mode != 0 && !is_ours) return;
    for (const Path& file : {folder_ / kCompileCommands, folder_ / "build" / kCompileCommands}) {
      if (IsFile(file))
        return ReplaceLink(link, file.lexically_relative(project_.root)).IgnoreError();
    }
  }

  absl::Status BuildOnBoard(const Path& cmake_source, const DeployOptions& deploy) {
    ASSIGN_OR_RETURN(const BoardBuild build,
                     BoardBuild::Run(agent_, project_, platform_, name_, cmake_source, deploy));
    on_board_ = build;
    built_.board_copy = build.source();
    if (cmake_source.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Path stage,
                     build.Fetch(build.folder() / "install", folder_ / "installed"));
    built_.board_copy = build.folder() / "install" / kInstallFolder;
    return AddCmakeResults(stage, [&]() -> absl::StatusOr<std::vector<Path>> {
      ASSIGN_OR_RETURN(const Path copy,
                       build.Fetch(build.folder() / "build", folder_ / "built", true));
      if (built_.roots.empty()) built_.board_copy = build.folder() / "build";
      top_of_artifacts_ = copy;
      std::vector<Path> artifacts;
      if (copy.empty()) return artifacts;
      for (const auto& entry : std::filesystem::recursive_directory_iterator(copy)) {
        if (IsFile(entry) && ElfImage::Open(entry).ok()) artifacts.push_back(entry);
      }
      return artifacts;
    });
  }

  absl::Status AddCmakeResults(
      const Path& stage, const std::function<absl::StatusOr<std::vector<Path>>()>& list_artifacts) {
    for (const Path& top : ListFolder(stage)) {
      if (top.filename() != kInstallFolder || !S_ISDIR(Lstat(top).st_mode)) {
        agent_.job().Warn(absl::StrCat("what the project installs under /", top.filename().string(),
                                       " is not deployed\nGive install() a relative DESTINATION."));
        continue;
      }
      for (const Path& path : ListFolder(top))
        built_.roots.push_back({path, path.filename(), origin_});
    }
    ASSIGN_OR_RETURN(const Code installed, FindCode(built_.roots));
    if (installed.has_program) return absl::OkStatus();

    // All that is installed may be a dependency's own, or data.
    ASSIGN_OR_RETURN(const std::vector<Path> artifacts, list_artifacts());
    // They keep their places relative to one another, since they find libraries that way. A project
    // may put them outside the build folder.
    const Path top = CommonFolder(top_of_artifacts_.value_or(folder_), artifacts);
    std::vector<Root> roots;
    roots.reserve(artifacts.size());
    for (const Path& path : artifacts)
      roots.push_back({path, path.lexically_relative(top), origin_});
    ASSIGN_OR_RETURN(const Code built, FindCode(roots));
    if (!built.has_program && installed.has_library) return absl::OkStatus();
    for (const Root& root : roots) {
      const Path twin = stage / kInstallFolder / root.destination;
      if (Lstat(twin).st_mode == 0) built_.roots.push_back(root);
    }
    return absl::OkStatus();
  }

  // A path in the project keeps its place in the deploy. Any other goes to the top.
  absl::Status AddListedPath(const std::string& listed) {
    absl::string_view rest = listed;
    const bool is_built = absl::ConsumePrefix(&rest, kInBuildFolder);
    Path relative = Path(std::string(rest)).lexically_normal();
    if (!relative.has_filename()) relative = relative.parent_path();
    const bool is_inside = IsPlainRelativePath(relative.string());
    Path source = (is_built ? folder_ : project_.root) / relative;
    if (on_board_ && !project_.build.command.empty() && is_inside) {
      const Path copies = folder_ / "fetched" / std::to_string(built_.roots.size());
      ASSIGN_OR_RETURN(
          source, on_board_->Fetch(
                      (is_built ? on_board_->folder() : on_board_->source()) / relative, copies));
    }
    std::error_code error;
    source = std::filesystem::canonical(source, error);
    if (error) {
      return absl::NotFoundError(absl::StrCat("jdbg.toml lists '", listed,
                                              "' to deploy, which is not there\n",
                                              "Check that path, and that the build makes it."));
    }
    built_.roots.push_back({source, is_inside ? relative : source.filename(), origin_});
    return absl::OkStatus();
  }

  AgentClient& agent_;
  const Project& project_;
  const Platform platform_;
  std::string name_;
  std::string origin_{kBuildOrigin};
  Path folder_;
  std::optional<BoardBuild> on_board_;
  std::optional<Path> top_of_artifacts_;
  Built built_;
};

}  // namespace

absl::StatusOr<Built> BuildProject(AgentClient& agent, const Project& project,
                                   const Sysroot& sysroot, const DeployOptions& deploy) {
  ASSIGN_OR_RETURN(Platform platform, Platform::Of(agent));
  if (project.compiles() && !project.build.is_on_board) {
    ASSIGN_OR_RETURN(platform.sysroot,
                     sysroot.ForBuild(agent, platform, project.build.sysroot_folders));
  }
  return Builder(agent, project, std::move(platform)).Run(deploy);
}

}  // namespace jdbg
