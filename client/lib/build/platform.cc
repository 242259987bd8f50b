#include "client/lib/build/platform.h"

#include "absl/strings/str_cat.h"

namespace jdbg {

absl::StatusOr<Platform> Platform::Of(AgentClient& agent) {
  Platform platform{.target = agent.target().name(), .architecture = agent.hello().architecture()};
  ASSIGN_OR_RETURN(platform.cpu, FindCpu(platform.architecture));

  v1::DescribeRequest request;
  request.set_gpus(true);
  request.set_identity(true);
  ASSIGN_OR_RETURN(const v1::DescribeResponse board, agent.Describe(request));
  if (!board.gpus().empty()) {
    platform.sm = board.gpus(0).sm();
    platform.is_jetson = board.gpus(0).integrated();
  }
  platform.cuda = board.identity().cuda();

  v1::FindLibrariesRequest glibc;
  glibc.add_names("libc.so.6");
  glibc.set_machine(platform.cpu.machine);
  ASSIGN_OR_RETURN(const v1::FindLibrariesResponse found, agent.FindLibraries(glibc));
  if (!found.libraries().empty()) platform.glibc = found.libraries(0).release();
  return platform;
}

std::string Platform::Describe() const {
  return sm == 0 ? architecture : absl::StrCat(architecture, ", sm_", sm);
}

}  // namespace jdbg
