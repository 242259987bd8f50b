#ifndef JDBG_CLIENT_LIB_CI_TEST_NEEDS_H_
#define JDBG_CLIENT_LIB_CI_TEST_NEEDS_H_

#include <string>
#include <vector>

#include "client/lib/target/agent_client.h"
#include "jdbg/suite/suite.pb.h"

// What a test needs and a board may lack. A test that expects to fail would take that for a pass.

namespace jdbg::ci {

// Whether the command compiles or builds, as a compile-fail test does. That takes the host's
// compilers and the whole build folder.
bool NeedsHost(const std::vector<std::string>& command);

// For a test that has exited with a code other than zero: a tool or file that it lacked on the
// board, with the next step. Empty if there is no sign of one.
std::string FindMissingInput(AgentClient& agent, const suite::Plan& plan, const suite::Test& test,
                             const v1::TestResult& result);

// Whether the exit code is a shell's for a command that it could not start.
bool CouldNotStartCommand(const v1::TestResult& result);

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_TEST_NEEDS_H_
