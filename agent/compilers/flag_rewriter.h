#ifndef JDBG_AGENT_COMPILERS_FLAG_REWRITER_H_
#define JDBG_AGENT_COMPILERS_FLAG_REWRITER_H_

#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "jdbg/v1/builds.pb.h"

namespace jdbg::agent {

struct CompilerCall {
  Path program;
  // Without the program's name.
  std::vector<std::string> arguments;
  // What of the project's own was overridden, for people.
  std::set<std::string> overridden;
};

// The call as the rules want it. One of any other program than nvcc, GCC or clang stays as it is.
CompilerCall ApplyRules(const v1::CompilerRules& rules, const CompilerCall& call);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_COMPILERS_FLAG_REWRITER_H_
