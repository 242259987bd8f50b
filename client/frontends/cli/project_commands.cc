#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/deploying.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/build/sources.h"
#include "client/lib/deploy/change_watcher.h"

namespace jdbg::cli {
namespace {

constexpr int kMaxProgramsNamed = 8;

void PrintDeployed(const v1::DeployReport& report) {
  std::cout << "Deployed to " << report.target() << ":" << report.folder() << "\n  ";
  if (report.files_sent() == 0) {
    std::cout << Count(report.files(), "file") << " unchanged";
  } else {
    std::cout << "Sent " << report.files_sent() << " of " << Count(report.files(), "file") << ", "
              << FormatBytes(report.bytes_sent());
    if (report.bytes_on_link() < report.bytes_sent()) {
      std::cout << " as " << FormatBytes(report.bytes_on_link());
    }
  }
  if (report.files_removed() > 0) std::cout << "; removed " << report.files_removed();
  std::cout << "\n";
  if (report.programs_size() > 0 && report.programs_size() <= kMaxProgramsNamed) {
    std::cout << "  Programs: " << absl::StrJoin(report.programs(), ", ") << "\n";
  }
}

absl::Status DeployOnce(const Context& context) {
  ASSIGN_OR_RETURN(const v1::DeployReport report, DeployAsAsked(context));
  if (!context.PrintJson(report)) PrintDeployed(report);
  std::cout.flush();
  return absl::OkStatus();
}

// What cannot be listed just now counts as gone.
std::vector<std::string> ListWatched(const Context& context) {
  std::vector<std::string> watched;
  std::vector<std::string> ready = context.arguments.paths;
  if (const std::optional<Project> project = ProjectToBuild(context).value_or(std::nullopt)) {
    const Sources sources = ListSources(*project, SourceUse::kBuild).value_or(Sources());
    for (const Root& root : sources.roots) {
      if (!root.is_shallow) watched.push_back(root.source);
    }
    ready.clear();
    for (const std::string& path : project->deploy_paths) {
      // A build command's results are no reason to run it again.
      const bool may_be_built = !project->build.command.empty() && !path.starts_with("..");
      if (!may_be_built) ready.push_back(project->root / path);
    }
  }
  for (const std::string& path : ready) {
    const FileSet files =
        FileSet::List(RootsOfPaths({path}).value_or(std::vector<Root>())).value_or(FileSet());
    for (const auto& [name, item] : files.items()) {
      if (!S_ISDIR(item.facts.st_mode)) watched.push_back(item.source);
    }
  }
  return watched;
}

// Only a signal ends it.
absl::Status DeployOnEachSave(Context context) {
  RETURN_IF_ERROR(ProjectToBuild(context).status());
  ChangeWatcher watcher([&] { return ListWatched(context); });
  for (absl::Status status = DeployOnce(context);;) {
    if (!status.ok()) ReportError(status);
    Tell("watching for changes; Ctrl-C ends that");
    Tell(Path(watcher.Wait()).filename().string() + " changed");
    // jdbg.toml may be what changed.
    absl::StatusOr<Context> fresh = Context::Create(context.arguments);
    if (fresh.ok()) context = *fresh;
    status = fresh.ok() ? DeployOnce(context) : fresh.status();
  }
}

}  // namespace

absl::Status BuildCommand(const Context& context) {
  ASSIGN_OR_RETURN(const Built built, BuildAsAsked(context));
  if (context.PrintJson(built.report)) return absl::OkStatus();
  for (const Root& root : built.roots) std::cout << root.source.string() << "\n";
  return absl::OkStatus();
}

absl::Status SysrootCommand(const Context& context) {
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  const Sysroot sysroot(context.home, agent->target().name());
  ASSIGN_OR_RETURN(Platform platform, Platform::Of(*agent));
  ASSIGN_OR_RETURN(
      const v1::SysrootReport report,
      sysroot.Update(*agent, platform, context.project.value_or(Project()).build.sysroot_folders));
  platform.sysroot = sysroot.root();
  if (const absl::Status usable = SysrootLayout::Of(platform).status(); !usable.ok()) {
    Warn(usable.message());
  }
  if (context.PrintJson(report)) return absl::OkStatus();
  std::cout << "Mirrored " << report.target() << " in " << report.folder() << "\n  "
            << Count(report.files(), "file") << ", " << FormatBytes(report.bytes()) << "; fetched "
            << report.files_fetched() << ", removed " << report.files_removed() << "\n";
  if (!report.glibc().empty()) std::cout << "  glibc " << report.glibc() << "\n";
  return absl::OkStatus();
}

absl::Status DeployCommand(const Context& context) {
  return context.arguments.watch ? DeployOnEachSave(context) : DeployOnce(context);
}

}  // namespace jdbg::cli
