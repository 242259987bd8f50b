#ifndef JDBG_CLIENT_FRONTENDS_DAP_INSPECTION_H_
#define JDBG_CLIENT_FRONTENDS_DAP_INSPECTION_H_

#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "client/debug/session/session.h"
#include "client/frontends/dap/peer.h"
#include "client/frontends/dap/stop_state.h"

namespace jdbg::dap {

// The requests that look at a stopped program, each under its name in the protocol.
class Inspection {
 public:
  Inspection(debug::Session& session, StopState& state, Peer& peer, std::stop_token cancel)
      : session_(session), state_(state), peer_(peer), cancel_(std::move(cancel)) {}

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
  absl::StatusOr<std::optional<v1::FrameId>> FrameIn(const Json& arguments) const;
  // With the value under `value_key`, as each response has its own name for it.
  Json Describe(const v1::Variable& variable, const v1::FrameId& frame, const char* value_key);
  absl::StatusOr<v1::Variable> ValueIn(const std::optional<v1::FrameId>& frame,
                                       const std::string& expression, bool is_hover = false);
  Result Assign(const std::optional<v1::FrameId>& frame, const std::string& expression,
                const Json& arguments);
  Result EvaluateRepl(const Json& arguments, const std::string& typed);

  debug::Session& session_;
  StopState& state_;
  Peer& peer_;
  const std::stop_token cancel_;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_INSPECTION_H_
