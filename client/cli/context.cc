#include "client/cli/context.h"

#include <google/protobuf/util/json_util.h>

#include <iostream>

namespace jdbg::cli {

absl::StatusOr<Context> Context::Create(Arguments arguments) {
  Context context{std::move(arguments)};
  ASSIGN_OR_RETURN(context.home, JdbgHome());
  ASSIGN_OR_RETURN(context.project, FindProject(std::filesystem::current_path()));
  return context;
}

std::string Context::ChosenTarget() const {
  return targets().ChooseName(arguments.target, project ? project->target : "");
}

absl::StatusOr<std::unique_ptr<AgentClient>> Context::Connect(const std::string& target) const {
  ASSIGN_OR_RETURN(v1::Target loaded, targets().Load(target));
  return AgentClient::Connect(Transport(std::move(loaded), home));
}

bool Context::PrintJson(const google::protobuf::Message& report) const {
  if (!arguments.json) return false;
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  if (MessageToJsonString(report, &json, options).ok()) std::cout << json;
  return true;
}

}  // namespace jdbg::cli
