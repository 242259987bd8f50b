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
  // It is to get kErrorsAtExitFlag, if its version has that.
  bool wants_errors_at_exit = false;
};

// Else a warp whose last act is a bad store ends before its fault arrives, and leaves no line.
inline constexpr const char* kErrorsAtExitFlag = "-Xptxas=--make-errors-visible-at-exit";

// The call as the rules want it. One of any other program than nvcc, GCC or clang stays as it is.
CompilerCall ApplyRules(const v1::CompilerRules& rules, const CompilerCall& call);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_COMPILERS_FLAG_REWRITER_H_
