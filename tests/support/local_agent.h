#ifndef JDBG_TESTS_SUPPORT_LOCAL_AGENT_H_
#define JDBG_TESTS_SUPPORT_LOCAL_AGENT_H_

#include <memory>

#include "client/lib/target/agent_client.h"
#include "client/lib/target/target_store.h"

namespace jdbg::test {

// A new connection to the real agent of the target `local`.
inline std::unique_ptr<AgentClient> ConnectLocally(const Path& jdbg_home) {
  return AgentClient::Connect(
             Transport(TargetStore(jdbg_home).Load(kLocalTarget).value(), jdbg_home, Job()))
      .value();
}

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_LOCAL_AGENT_H_
