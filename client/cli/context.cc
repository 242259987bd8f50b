#include "client/cli/context.h"

#include <iostream>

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

bool Context::PrintJson(const google::protobuf::Message& report) const {
  if (arguments.json) std::cout << ToJson(report, JsonStyle::kReport).value_or("");
  return arguments.json;
}

}  // namespace jdbg::cli
