#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/build/cmake_build.h"
#include "client/cli/commands.h"
#include "client/deploy/deployer.h"
#include "client/terminal/messages.h"

namespace jdbg::cli {
namespace {

constexpr int kMaxProgramsNamed = 8;

absl::Status RequireProject(const Context& context) {
  if (context.project) return absl::OkStatus();
  return absl::NotFoundError(
      "there is no project here: no CMakeLists.txt with project() in this folder or above\nGo to "
      "your project's folder, or send ready files with `jdbg deploy PATH...`.");
}

absl::StatusOr<v1::BuildReport> BuildFor(AgentClient& agent, const Project& project) {
  v1::DescribeRequest request;
  request.set_gpus(true);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe(request));
  const Platform platform{.architecture = agent.hello().architecture(),
                          .sm = board.gpus().empty() ? 0 : board.gpus(0).sm()};
  Tell(absl::StrCat("building ", project.name(), " for '", agent.target().name(), "' (",
                    platform.Describe(), board.gpus().empty() ? ", no GPU found)" : ")"));
  return BuildProject(project, platform);
}

void PrintDeployed(const v1::DeployReport& report) {
  std::cout << "Deployed to " << report.target() << ":" << report.folder() << "\n  ";
  if (report.files_sent() == 0) {
    std::cout << Count(report.files(), "file") << " unchanged";
  } else {
    std::cout << "Sent " << report.files_sent() << " of " << Count(report.files(), "file") << ", "
              << FormatBytes(report.bytes_sent());
  }
  if (report.files_removed() > 0) std::cout << "; removed " << report.files_removed();
  std::cout << "\n";
  if (report.programs_size() > 0 && report.programs_size() <= kMaxProgramsNamed) {
    std::cout << "  Programs: " << absl::StrJoin(report.programs(), ", ") << "\n";
  }
}

}  // namespace

absl::Status BuildCommand(const Context& context) {
  RETURN_IF_ERROR(RequireProject(context));
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  ASSIGN_OR_RETURN(const v1::BuildReport report, BuildFor(*agent, *context.project));
  if (context.PrintJson(report)) return absl::OkStatus();
  for (const std::string& artifact : report.artifacts()) {
    std::cout << (Path(report.folder()) / artifact).lexically_normal().string() << "\n";
  }
  return absl::OkStatus();
}

absl::Status DeployCommand(const Context& context) {
  const bool builds = context.arguments.paths.empty();
  if (builds) RETURN_IF_ERROR(RequireProject(context));
  ASSIGN_OR_RETURN(FileSet files, FileSet::FromPaths(context.arguments.paths));
  ASSIGN_OR_RETURN(const auto agent, context.Connect(context.ChosenTarget()));
  if (builds) {
    ASSIGN_OR_RETURN(const v1::BuildReport build, BuildFor(*agent, *context.project));
    ASSIGN_OR_RETURN(files, FileSet::FromBuild(build));
  }
  ASSIGN_OR_RETURN(const v1::DeployReport report, Deploy(*agent, files, context.deploy()));
  if (!context.PrintJson(report)) PrintDeployed(report);
  return absl::OkStatus();
}

}  // namespace jdbg::cli
