// Takes the place of agent/server/hello.cc, to make an agent of another release. Its protocol is
// the number in the file that $PROTOCOL_FILE names.

#include <string>

#include "agent/server/hello.h"
#include "base/environment.h"
#include "base/files.h"

namespace jdbg::agent {

v1::HelloResponse MakeHello(pid_t server) {
  v1::HelloResponse hello;
  hello.set_agent_version("0.0.7");
  hello.set_protocol(std::stoi(ReadFile(GetEnv("PROTOCOL_FILE")).value()));
  hello.set_architecture("x86_64");
  hello.set_pid(server);
  return hello;
}

}  // namespace jdbg::agent
