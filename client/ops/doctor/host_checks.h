#ifndef JDBG_CLIENT_OPS_DOCTOR_HOST_CHECKS_H_
#define JDBG_CLIENT_OPS_DOCTOR_HOST_CHECKS_H_

#include "client/lib/target/agent_client.h"
#include "client/ops/doctor/doctor.h"

namespace jdbg::doctor {

// The tools that this machine needs to reach `target` and build for it.
void CheckHost(const v1::Target& target, const Transport& local, const Report& report);

// Whether this machine can build CUDA code for that board.
v1::Finding CheckNvcc(AgentClient& agent, const Path& jdbg_home);

}  // namespace jdbg::doctor

#endif  // JDBG_CLIENT_OPS_DOCTOR_HOST_CHECKS_H_
