#ifndef JDBG_CLIENT_DEBUG_BACKEND_SESSION_PLAN_H_
#define JDBG_CLIENT_DEBUG_BACKEND_SESSION_PLAN_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/debug/backend/debugger_choice.h"
#include "client/debug/backend/dump.h"
#include "client/debug/backend/loaded_builds.h"
#include "client/lib/faults/fault_input.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg::debug {

// All that a debug session needs to start. At most one of `dump`, `process`, `child`, `kept` and
// `replay` is set. With none, the launch's program is loaded and not started.
struct SessionPlan {
  // Null for a replay.
  std::shared_ptr<AgentClient> agent;
  DebuggerChoice choice;
  Launch launch;
  std::optional<Dump> dump;
  // To attach to.
  std::optional<v1::RunningProcess> process;
  // The launch starts at once, and the first of its descendants that has this name is debugged.
  std::string child;
  // A session to resume.
  std::optional<v1::SessionSummary> kept;
  // A log, whose answers stand in for the debugger.
  Path replay;

  // For a CPU core file, or a process to attach to.
  LoadedBuilds loaded;
  // Has the symbol store, and the cache of libraries.
  Path jdbg_home;
  // Where the user's relative paths begin. Empty for the working folder.
  Path folder;
  // The last is the project's folder.
  std::vector<Path> source_roots;
  // Keeps a dump that had to be unpacked.
  std::optional<faults::FaultInput> input;
  // Of that dump.
  std::optional<v1::Explanation> explanation;
  // Commands to run first: those of a file, if there is one, and then the project's.
  Path init_file;
  std::vector<std::string> project_commands;
  // The first run stops at `main`.
  bool stops_at_entry = false;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_SESSION_PLAN_H_
