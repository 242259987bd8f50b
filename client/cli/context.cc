#include "client/cli/context.h"

#include <iostream>

#include "client/deploy/program.h"
#include "client/terminal/progress_bar.h"
#include "proto/json.h"

namespace jdbg::cli {

absl::StatusOr<Context> Context::Create(Arguments arguments) {
  Context context{std::move(arguments)};
  ASSIGN_OR_RETURN(context.home, JdbgHome());
  ASSIGN_OR_RETURN(context.project, FindProject(std::filesystem::current_path()));
  if (context.project) context.board = context.project->board;
  for (const auto& [key, text] : context.arguments.board_options) {
    RETURN_IF_ERROR(context.board.Set(key, text));
  }
  for (const std::string& root : context.arguments.source_roots) {
    if (!IsFolder(root))
      return absl::NotFoundError("--source-root " + root + " is not a folder\nCheck the path.");
    context.source_roots.emplace_back(root);
  }
  const Project project =
      context.project.value_or(Project{.root = std::filesystem::current_path()});
  context.source_roots.insert(context.source_roots.end(), project.source_roots.begin(),
                              project.source_roots.end());
  context.source_roots.push_back(project.root);
  return context;
}

std::string Context::ChosenTarget() const {
  return targets().ChooseName(arguments.target, project ? project->target : "");
}

absl::StatusOr<Transport> Context::Reach(const std::string& target) const {
  ASSIGN_OR_RETURN(v1::Target loaded, targets().Load(target));
  return Transport(std::move(loaded), home);
}

absl::StatusOr<std::unique_ptr<AgentClient>> Context::Connect(const std::string& target) const {
  ASSIGN_OR_RETURN(const Transport transport, Reach(target));
  return AgentClient::Connect(transport);
}

DeployOptions Context::deploy() const {
  return {.name = project ? project->name() : "default",
          .symbols = SymbolStore(home),
          .project_root = project ? project->root : Path(),
          .on_progress = ShowProgress()};
}

absl::StatusOr<faults::FaultInput> Context::OpenFaultInput(const std::string& name) const {
  const std::optional<Path> on_board = AsBoardPath(name);
  if (!on_board) return faults::FaultInput::Open(name, name);
  ASSIGN_OR_RETURN(const auto agent, Connect(ChosenTarget()));
  return faults::FaultInput::Fetch(
      name, [&](const Path& copy) { return agent->DownloadTo(*on_board, copy); });
}

absl::StatusOr<v1::Explanation> Context::Explain(const faults::FaultInput& input) const {
  return input.Explain(faults::SourceFinder(SourceMap(source_roots)), SymbolStore(home));
}

bool Context::PrintJson(const google::protobuf::Message& report) const {
  if (arguments.json) std::cout << ToJson(report, JsonStyle::kReport).value_or("");
  return arguments.json;
}

}  // namespace jdbg::cli
