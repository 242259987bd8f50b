#ifndef JDBG_AGENT_COMPILERS_NVCC_CALLS_H_
#define JDBG_AGENT_COMPILERS_NVCC_CALLS_H_

// A build's calls of nvcc, which a variant makes again.

#include <vector>

#include "agent/compilers/flag_rewriter.h"

namespace jdbg::agent {

// Before the call is made, in the working folder.
void NoteNvccCall(const Path& calls_folder, const CompilerCall& call);

struct NotedCall {
  v1::NvccCall call;
  // It has the time of the call.
  Path note;
};

// Those whose output is still there.
std::vector<NotedCall> ListNvccCalls(const Path& calls_folder);

// If not, it only links.
bool CompilesSource(const v1::NvccCall& call);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_COMPILERS_NVCC_CALLS_H_
