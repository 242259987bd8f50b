#include "agent/probe/debuggers.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/probe/tool_memory.h"
#include "base/cuda_toolkits.h"

namespace jdbg::agent {
namespace {

absl::Status ReadVersion(const Environment& environment, v1::Debugger& debugger) {
  ASSIGN_OR_RETURN(CommandResult result, AskOnce({debugger.path(), "--version"}, environment));
  if (!result.exit.ok()) {
    return absl::UnavailableError(absl::StrCat(debugger.path(), " ", result.exit.Describe(), ": ",
                                               absl::StripAsciiWhitespace(result.errors)));
  }
  // "NVIDIA (R) cuda-gdb 12.4"; before that, "[CUDA Toolkit ]10.2 release" on the second line.
  static const LazyRE2 kCuda = {
      R"(NVIDIA \(R\) (?:cuda-gdb(?:server)? |CUDA (?:Debugger|gdbserver)\s+(?:CUDA Toolkit )?)(\d+\.\d+))"};
  static const LazyRE2 kPlain = {R"(GNU gdb (?:\([^)]*\) )?\D*(\d+(?:\.\d+)+))"};
  debugger.set_cuda(RE2::PartialMatch(result.output, *kCuda, debugger.mutable_version()));
  if (debugger.cuda() || RE2::PartialMatch(result.output, *kPlain, debugger.mutable_version())) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(debugger.path() + " is neither cuda-gdb nor gdb");
}

}  // namespace

v1::Debugger ProbeDebugger(const std::string& name, const Environment& environment) {
  v1::Debugger debugger;
  debugger.set_path(FindExecutable(name, ValueOf(environment, "PATH")).value_or(name));
  debugger.set_problem(std::string(ReadVersion(environment, debugger).message()));
  return debugger;
}

std::vector<v1::Debugger> FindDebuggers(const Path& root, const Environment& environment,
                                        bool all) {
  std::vector<Path> candidates = FindCudaTools("cuda-gdb", ValueOf(environment, "PATH"), root);
  if (std::optional<Path> gdb = FindExecutable("gdb", ValueOf(environment, "PATH"))) {
    candidates.push_back(*gdb);
  }
  std::vector<v1::Debugger> debuggers;
  for (const Path& candidate : candidates) {
    debuggers.push_back(ProbeDebugger(candidate, environment));
    if (!all && debuggers.back().problem().empty()) break;
  }
  return debuggers;
}

std::vector<v1::Debugger> FindDebugServers(const Path& root, const Environment& environment) {
  std::vector<v1::Debugger> servers;
  for (const Path& path : FindCudaTools("cuda-gdbserver", ValueOf(environment, "PATH"), root)) {
    servers.push_back(ProbeDebugger(path, environment));
  }
  return servers;
}

}  // namespace jdbg::agent
