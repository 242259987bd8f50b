#include "client/ops/board_files.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "base/status.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "client/lib/deploy/program.h"
#include "client/lib/reports/fetch.h"
#include "client/lib/run/runner.h"
#include "client/ops/build.h"

namespace jdbg::ops {
namespace {

absl::StatusOr<Path> FindStartFolder(const Workspace& workspace, AgentClient& agent) {
  ASSIGN_OR_RETURN(const DeployOptions deploy, ChooseDeployOptions(workspace, {}));
  v1::FindProgramRequest request;
  *request.mutable_checkout() = deploy.checkout;
  request.add_deploys(deploy.name);
  ASSIGN_OR_RETURN(const v1::FindProgramResponse found, agent.FindProgram(request));
  return IsPlainRelativePath(Path(found.own_folder()).relative_path().string())
             ? Path(found.own_folder())
             : BoardHome(agent);
}

// As scp has it: what a path or a glob names goes to the top.
std::pair<Path, std::string> SplitAtName(const Path& whole) {
  Path folder;
  Path rest;
  for (const Path& part : (whole / "").lexically_normal().parent_path()) {
    if (rest.string().find_first_of("*?[") == std::string::npos) folder /= std::exchange(rest, "");
    rest /= part;
  }
  return {folder, rest};
}

// Not even --force makes a folder of a file, or a file of a folder.
absl::Status CheckPlaceIsFree(const Path& place) {
  for (Path part = place; part.has_relative_path(); part = part.parent_path()) {
    if (part == place ? !IsFolder(part) : !IsFile(part)) continue;
    return absl::AlreadyExistsError(Printable(absl::StrCat(
        "nothing was pulled, because ", part.string(), " is a ", part == place ? "folder" : "file",
        " on this machine\nMove it, or give --to DIR.")));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> RunShell(const Workspace& workspace, const std::vector<std::string>& command,
                             const std::optional<Terminal>& terminal, ProgramIo& io) {
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  const std::string shell = ValueOf(agent->login_environment(), "SHELL");
  Launch launch{.program = shell.empty() ? "/bin/sh" : shell,
                .grace_seconds = terminal ? kInteractiveGraceSeconds : kUnattendedGraceSeconds};
  // One word is a line for the shell. Several stay as they are.
  if (!command.empty())
    launch.arguments = {"-c", command.size() == 1 ? command.front() : ShellJoin(command)};
  ASSIGN_OR_RETURN(launch.folder, FindStartFolder(workspace, *agent));
  if (terminal) launch.terminal = terminal->size;
  if (terminal && !terminal->type.empty()) launch.variables["TERM"] = terminal->type;
  ASSIGN_OR_RETURN(const RunResult result, RunProgram(*agent, launch, {}, io));
  if (result.had_strays)
    workspace.job.Warn(
        "the processes that the shell left were ended\n`jdbg run --detach` starts one that keeps "
        "running.");
  return result.code;
}

absl::StatusOr<v1::PullReport> Pull(const Workspace& workspace,
                                    const std::vector<std::string>& paths, const Path& folder,
                                    bool force) {
  ASSIGN_OR_RETURN(const auto agent, workspace.Connect());
  ASSIGN_OR_RETURN(const Path start, FindStartFolder(workspace, *agent));
  RETURN_IF_ERROR(MakeFolders(folder));
  // A file takes its place only when all have arrived.
  ASSIGN_OR_RETURN(const TempFolder arriving, TempFolder::Create(folder));
  std::map<Path, Path> sources;
  for (size_t i = 0; i < paths.size(); ++i) {
    const auto [parent, name] = SplitAtName(start / OnBoard(*agent, paths[i]));
    const Path own = arriving.path() / std::to_string(i);
    const absl::StatusOr<reports::FetchedFiles> found =
        reports::FetchMatches(*agent, parent, name, own);
    RETURN_IF_ERROR(WithContext(found.status(), "nothing was pulled"));
    if (!found->unreadable.empty()) {
      return absl::PermissionDeniedError(
          absl::StrCat("nothing was pulled, because your user on the board may not read ",
                       found->unreadable.front(),
                       "\nChange its permissions there, or name only the other files."));
    }
    if (found->copies.empty()) {
      return absl::NotFoundError(Printable(absl::StrCat(
          "nothing was pulled, because ", paths[i], " names no file\nA relative path begins in ",
          start.string(), ". Put \\ before a [, * or ? in a name.")));
    }
    for (const Path& file : found->copies) {
      const Path place = (folder / file.lexically_relative(own)).lexically_normal();
      RETURN_IF_ERROR(CheckPlaceIsFree(place));
      const auto [earlier, is_new] = sources.emplace(place, file);
      const bool replaces = !is_new || (!force && Lstat(place).st_mode != 0);
      if (!replaces || Sha256OfFile(is_new ? place : earlier->second) == Sha256OfFile(file))
        continue;
      return absl::AlreadyExistsError(Printable(
          absl::StrCat("nothing was pulled, because ", place.string(),
                       is_new ? " already exists on this machine, with other content\nAdd --force "
                                "to replace it, or give --to DIR."
                              : " would be pulled twice\nPull one of them with --to DIR.")));
    }
  }
  v1::PullReport report;
  for (const auto& [place, file] : sources) {
    if (place.has_parent_path()) RETURN_IF_ERROR(MakeFolders(place.parent_path()));
    if (rename(file.c_str(), place.c_str()) != 0) return ErrnoError("write " + place.string());
    report.add_files(Printable(place.string()));
  }
  return report;
}

}  // namespace jdbg::ops
