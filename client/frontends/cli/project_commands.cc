#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/build/builder.h"
#include "client/lib/build/platform.h"
#include "client/lib/build/sysroot.h"
#include "client/lib/deploy/file_set.h"
#include "client/lib/project/project.h"
#include "client/ops/build.h"
#include "client/ops/deploy.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"
#include "proto/fields.h"

namespace jdbg::cli {
namespace {

constexpr int kMaxProgramsNamed = 8;

struct ProjectFlags {
  v1::ProjectRequest request;
  bool watch = false;
};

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

absl::Status BuildCommand(const ProjectFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const Built built, ops::Build(call.caller(), flags.request));
  if (call.PrintJson(built.report)) return absl::OkStatus();
  for (const Root& root : built.roots) std::cout << root.source.string() << "\n";
  return absl::OkStatus();
}

absl::Status SysrootCommand(const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  const Sysroot sysroot(workspace.home, agent->target().name());
  ASSIGN_OR_RETURN(Platform platform, Platform::OfAndRemember(*agent, workspace.home));
  ASSIGN_OR_RETURN(const v1::SysrootReport report,
                   sysroot.Update(*agent, platform,
                                  workspace.project.value_or(Project()).build.sysroot_folders));
  platform.sysroot = sysroot.root();
  if (const absl::Status usable = SysrootLayout::Of(platform).status(); !usable.ok()) {
    Warn(usable.message());
  }
  if (call.PrintJson(report)) return absl::OkStatus();
  std::cout << "Mirrored " << report.target() << " in " << report.folder() << "\n  "
            << Count(report.files(), "file") << ", " << FormatBytes(report.bytes()) << "; fetched "
            << report.files_fetched() << ", removed " << report.files_removed() << "\n";
  if (!report.glibc().empty()) std::cout << "  glibc " << report.glibc() << "\n";
  return absl::OkStatus();
}

absl::Status DeployToSeveral(const Invocation& call, const v1::ProjectRequest& request,
                             const std::vector<std::string>& targets) {
  v1::DeploysReport all;
  for (const absl::StatusOr<v1::DeployReport>& report :
       ops::DeployToEach(call.caller(), request, targets)) {
    if (!report.ok()) {
      ReportError(report.status());
      continue;
    }
    *all.add_deploys() = *report;
    if (!call.json) PrintDeployed(*report);
  }
  call.PrintJson(all);
  std::cout.flush();
  if (std::cmp_equal(all.deploys_size(), targets.size())) return absl::OkStatus();
  return absl::AbortedError(
      absl::StrCat("only ", all.deploys_size(), " of ", targets.size(),
                   " boards have the deploy\nFix the errors, and deploy again."));
}

absl::Status DeployCommand(const ProjectFlags& flags, const Invocation& call) {
  v1::ProjectRequest request = flags.request;
  for (const std::string& path : request.paths()) {
    if (path.starts_with('-')) return Misuse("there is no option " + path);
  }
  request.mutable_paths()->MergeFrom(ToField(call.trailing));
  const auto show = [&](const absl::StatusOr<v1::DeployReport>& report) {
    if (!report.ok()) return ReportError(report.status());
    if (!call.PrintJson(*report)) PrintDeployed(*report);
    std::cout.flush();
  };
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  if (const std::vector<std::string> targets = workspace.ChosenTargets();
      targets.front() != workspace.ChosenTarget())
    return flags.watch ? Misuse("--watch takes one board")
                       : DeployToSeveral(call, request, targets);
  if (flags.watch) return ops::DeployOnEachSave(call.caller(), request, show);
  ASSIGN_OR_RETURN(const v1::DeployReport report, ops::Deploy(call.caller(), request));
  show(report);
  return absl::OkStatus();
}

}  // namespace

void AddProjectCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<ProjectFlags>();
  v1::ProjectRequest& request = flags.request;
  CLI::App& build =
      line.AddPlain(line.root(), "build", "Build this project, or one .cu file, for the board",
                    kTarget | kJson, std::bind_front(BuildCommand, std::cref(flags)));
  build.add_option_function<std::string>(
      "FILE", [&request](const std::string& file) { request.add_paths(file); },
      "A .cu file to build alone");

  line.AddPlain(line.root(), "sysroot",
                "Mirror the board's headers and libraries, to build against", kTarget | kJson,
                SysrootCommand);

  CLI::App& deploy = line.AddPlain(
      line.root(), "deploy", "Build this project and send it to the board; or send PATHs",
      kTarget | kJson | kTrailing, std::bind_front(DeployCommand, std::cref(flags)));
  AllowSeveralTargets(deploy);
  // As a positional option, a name in brackets would be read as a list.
  deploy.allow_extras()->parse_complete_callback(
      [&] { *request.mutable_paths() = ToField(deploy.remaining()); });
  deploy.footer(
      "Each further word is a PATH: a ready file or folder. One .cu file alone is built.\n");
  deploy.add_flag_callback(
      "--force", [&request] { request.set_force(true); },
      "Send files that fail the checks, and replace files that were edited on the board");
  AddChoiceFlag(
      deploy, "--strip,!--no-strip", [&request](bool strips) { request.set_strip(strips); },
      "Keep the host code's symbols off the board");
  deploy.add_flag("--watch", flags.watch, "Deploy again whenever a file is saved");

  for (CLI::App* command : {&build, &deploy}) {
    AddBuildOptions(*command, *request.mutable_profile(), *request.mutable_build_on());
    AddProjectOptions(*command, *request.mutable_options());
    command
        ->add_option_function<uint32_t>(
            "-j,--jobs", [&request](uint32_t jobs) { request.mutable_options()->set_jobs(jobs); },
            "How many compilers run at once")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
  }
}

}  // namespace jdbg::cli
