#ifndef JDBG_CLIENT_DEBUG_BACKEND_PLACEMENT_H_
#define JDBG_CLIENT_DEBUG_BACKEND_PLACEMENT_H_

// Whether cuda-gdb runs on the board, or on this machine with cuda-gdbserver there.

#include <functional>
#include <memory>
#include <string>

#include "client/debug/backend/debugger_choice.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/launch.h"

namespace jdbg::debug {

enum class Placement { kAuto, kBoard, kHost };

struct PlacementRequest {
  Placement placement = Placement::kAuto;
  // A name or a path on the machine where it runs. With kAuto, that is the board.
  std::string debugger;
  SymbolStore symbols;
  // Reaches this machine's own agent, which finds and keeps a debugger here.
  std::function<absl::StatusOr<std::unique_ptr<AgentClient>>()> connect_to_host;
  // Errors then suggest no flags, since jdbg-gdb has none.
  bool is_for_jdbg_gdb = false;
};

absl::StatusOr<DebuggerChoice> PlaceDebugger(AgentClient& board, const Launch& launch,
                                             const PlacementRequest& request);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_PLACEMENT_H_
