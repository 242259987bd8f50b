#ifndef JDBG_AGENT_PROBE_DEBUGGERS_H_
#define JDBG_AGENT_PROBE_DEBUGGERS_H_

#include <string>
#include <vector>

#include "base/environment.h"
#include "jdbg/v1/agent.pb.h"

namespace jdbg::agent {

// Tries cuda-gdb on PATH, then in the CUDA toolkits under `root`, then gdb, and unless `all` stops
// at the first that starts. Those that did not start are listed too, with the reason.
std::vector<v1::Debugger> FindDebuggers(const Path& root, const Environment& environment,
                                        bool all = false);

// Every cuda-gdbserver, in the same order.
std::vector<v1::Debugger> FindDebugServers(const Path& root, const Environment& environment);

// Runs the debugger with this name or path to learn its kind and version.
v1::Debugger ProbeDebugger(const std::string& name, const Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PROBE_DEBUGGERS_H_
