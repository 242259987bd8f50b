#ifndef JDBG_CLIENT_OPS_DOCTOR_KERNEL_PROOF_H_
#define JDBG_CLIENT_OPS_DOCTOR_KERNEL_PROOF_H_

#include "client/lib/project/board_options.h"
#include "client/lib/target/agent_client.h"

namespace jdbg::doctor {

inline constexpr const char* kProofCheck = "kernel breakpoint";

// Builds a tiny kernel, with the board's nvcc or else the host's, and debugs it as `jdbg debug`
// would. It neither waits for the board nor stops its desktop, unless `options` say so.
v1::Finding ProveKernelStop(AgentClient& agent, const v1::DescribeResponse& board,
                            BoardOptions options);

}  // namespace jdbg::doctor

#endif  // JDBG_CLIENT_OPS_DOCTOR_KERNEL_PROOF_H_
