#ifndef JDBG_CLIENT_DEBUG_SESSION_PLAN_H_
#define JDBG_CLIENT_DEBUG_SESSION_PLAN_H_

#include <memory>
#include <optional>
#include <vector>

#include "client/debug/debugger.h"
#include "client/lib/faults/fault_input.h"

namespace jdbg::debug {

// What a front end needs to start a Debugger. It must outlive that.
struct SessionPlan {
  std::unique_ptr<AgentClient> agent;
  Debugger::Options options;
  std::vector<Path> source_roots;
  // Keeps a dump that had to be unpacked.
  std::optional<faults::FaultInput> input;
  // Of that dump.
  std::optional<v1::Explanation> explanation;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_SESSION_PLAN_H_
