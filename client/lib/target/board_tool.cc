#include "client/lib/target/board_tool.h"

#include "absl/strings/str_cat.h"
#include "client/lib/target/remote_session.h"

namespace jdbg {

absl::StatusOr<ExitStatus> RunBoardTool(AgentClient& agent, const v1::Process& process,
                                        std::string* output) {
  v1::StartSession start;
  *start.mutable_program() = process;
  const auto on_output = [&](v1::Stream stream, absl::string_view data) {
    if (output != nullptr && stream == v1::STREAM_PROGRAM_OUTPUT)
      return absl::StrAppend(output, data);
    agent.job().ShowOutput(data);
  };
  ASSIGN_OR_RETURN(const auto session,
                   RemoteSession::Start(agent, start, {.on_output = on_output}));
  session->CloseInput(v1::STREAM_PROGRAM_INPUT);
  return session->WaitUnlessCancelled();
}

}  // namespace jdbg
