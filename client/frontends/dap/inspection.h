#ifndef JDBG_CLIENT_FRONTENDS_DAP_INSPECTION_H_
#define JDBG_CLIENT_FRONTENDS_DAP_INSPECTION_H_

#include "client/frontends/dap/peer.h"
#include "client/frontends/dap/stop_state.h"
#include "client/frontends/editor/session.h"

namespace jdbg::dap {

// The requests that look at a stopped program, each under its name in the protocol.
class Inspection {
 public:
  Inspection(editor::Session& session, StopState& state, Peer& peer)
      : session_(session), state_(state), peer_(peer) {}

  Result Threads(const Json& arguments);
  Result StackTrace(const Json& arguments);
  Result ExceptionInfo(const Json& arguments);
  Result Scopes(const Json& arguments);
  Result Variables(const Json& arguments);
  Result SetVariable(const Json& arguments);
  Result SetExpression(const Json& arguments);
  Result Evaluate(const Json& arguments);
  Result Completions(const Json& arguments);
  Result ReadMemory(const Json& arguments);
  Result Disassemble(const Json& arguments);

 private:
  void AddGpuGroups(Json& threads);
  absl::StatusOr<v1::Stack> StackWithFault(const v1::Fault& fault);
  absl::StatusOr<std::optional<v1::FrameId>> FrameIn(const Json& arguments) const;
  // With the value under `value_key`, as each response has its own name for it.
  Json Describe(const v1::Variable& variable, const v1::FrameId& frame, const char* value_key);
  absl::StatusOr<v1::Variable> ValueIn(const std::optional<v1::FrameId>& frame,
                                       const std::string& expression);
  Result Assign(const std::optional<v1::FrameId>& frame, const std::string& expression,
                const Json& arguments);
  Result Converse(const std::optional<v1::FrameId>& frame, const std::string& typed);

  editor::Session& session_;
  StopState& state_;
  Peer& peer_;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_INSPECTION_H_
