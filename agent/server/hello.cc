#include "agent/server/hello.h"

#include <sys/utsname.h>

#include "base/version.h"
#include "proto/protocol.h"

namespace jdbg::agent {

v1::HelloResponse MakeHello(pid_t server) {
  utsname system{};
  uname(&system);
  v1::HelloResponse hello;
  hello.set_agent_version(Version());
  hello.set_protocol(kProtocol);
  hello.set_architecture(system.machine);
  hello.set_pid(server);
  return hello;
}

}  // namespace jdbg::agent
