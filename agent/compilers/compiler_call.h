#ifndef JDBG_AGENT_COMPILERS_COMPILER_CALL_H_
#define JDBG_AGENT_COMPILERS_COMPILER_CALL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace jdbg::agent {

// `jdbg-agent build RULES COMMAND...`: runs a build with CompilerRules, given as JSON, on every
// compiler under it. Returns its exit code.
absl::StatusOr<int> RunBuild(const std::string& rules, const std::vector<std::string>& command);

// `jdbg-agent compile PROGRAM NAME ARGUMENT...`: what such a compiler is turned into. It becomes
// the compiler again, unless that has nothing to do.
absl::Status RunCompiler(const std::vector<std::string>& words);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_COMPILERS_COMPILER_CALL_H_
