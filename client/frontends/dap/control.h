#ifndef JDBG_CLIENT_FRONTENDS_DAP_CONTROL_H_
#define JDBG_CLIENT_FRONTENDS_DAP_CONTROL_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/debug/session/session.h"
#include "client/frontends/dap/configuration.h"
#include "client/frontends/dap/peer.h"
#include "client/frontends/editor/session_host.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::dap {

// The requests that start a session and say where it stops. For one thread at a time.
class Control {
 public:
  Control(editor::SessionHost& host, Peer& peer) : host_(host), peer_(peer) {}

  static Json Capabilities();

  // launch and attach.
  Result Start(const Request& request);
  Result SetBreakpoints(debug::Session& session, const Json& arguments);
  Result SetFunctionBreakpoints(debug::Session& session, const Json& arguments);
  Result SetExceptionBreakpoints(debug::Session& session, const Json& arguments);
  // Lets the program run. Returns the stop to announce, for one that stays where it is.
  absl::StatusOr<std::optional<v1::Stopped>> FinishConfiguration(debug::Session& session);

 private:
  Result Replace(debug::Session& session, const std::string& file, const Json& breakpoints);
  absl::Status ApplyStops(debug::Session& session, const v1::CudaStops& ticked);

  editor::SessionHost& host_;
  Peer& peer_;
  std::optional<Configuration> configuration_;
  v1::StartResponse started_;
  bool has_applied_stops_ = false;
  bool is_configured_ = false;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_CONTROL_H_
