#include "client/lib/target/board_tool.h"

#include "absl/strings/str_cat.h"
#include "client/lib/target/remote_session.h"

namespace jdbg {

absl::StatusOr<ExitStatus> RunBoardTool(AgentClient& agent, const v1::Process& process,
                                        std::string* output, absl::string_view input) {
  v1::StartSession start;
  *start.mutable_program() = process;
  const auto on_output = [&](v1::Stream stream, absl::string_view data) {
    if (output != nullptr && stream == v1::STREAM_PROGRAM_OUTPUT)
      return absl::StrAppend(output, data);
    agent.job().ShowOutput(data);
  };
  ASSIGN_OR_RETURN(const auto session,
                   RemoteSession::Start(agent, start, {.on_output = on_output}));
  for (size_t sent = 0; sent < input.size(); sent += kReadSize)
    session->Send(v1::STREAM_PROGRAM_INPUT, input.substr(sent, kReadSize));
  session->CloseInput(v1::STREAM_PROGRAM_INPUT);
  return session->WaitUnlessCancelled();
}

absl::StatusOr<std::string> DisassembleOnBoard(AgentClient& agent, absl::string_view code,
                                               const std::string& gpu) {
  constexpr const char* kScript =
      R"sh(exec 2>/dev/null; file=$(mktemp) || exit; trap 'rm -f "$file"' EXIT
cat >"$file" && PATH=$PATH:/usr/local/cuda/bin nvdisasm --binary "$0" "$file")sh";
  if (agent.target().has_local()) return absl::NotFoundError("the board is this machine");
  const Launch shell{.program = "/bin/sh", .arguments = {"-c", kScript, gpu}, .folder = "/"};
  std::string listing;
  ASSIGN_OR_RETURN(const ExitStatus exit,
                   RunBoardTool(agent, shell.Process(agent.login_environment()), &listing, code));
  if (!exit.ok()) return absl::NotFoundError("the board's nvdisasm " + exit.Describe());
  return listing;
}

}  // namespace jdbg
