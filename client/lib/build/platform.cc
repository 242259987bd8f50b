#include "client/lib/build/platform.h"

#include "absl/strings/str_cat.h"
#include "jdbg/v1/builds.pb.h"

namespace jdbg {
namespace {

Path PlatformFile(const Path& jdbg_home, const std::string& target) {
  return jdbg_home / "cache/platforms" / target;
}

}  // namespace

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
  const v1::Identity& identity = board.identity();
  platform.is_local = agent.target().has_local();
  platform.has_compiler = identity.has_compiler();
  platform.has_toolkit = !identity.cuda().empty();
  platform.cuda = platform.has_toolkit ? identity.cuda() : identity.driver_cuda();

  v1::FindLibrariesRequest glibc;
  glibc.add_names("libc.so.6");
  glibc.set_machine(platform.cpu.machine);
  ASSIGN_OR_RETURN(const v1::FindLibrariesResponse found, agent.FindLibraries(glibc));
  if (!found.libraries().empty()) platform.glibc = found.libraries(0).release();
  return platform;
}

absl::StatusOr<Platform> Platform::OfAndRemember(AgentClient& agent, const Path& jdbg_home) {
  ASSIGN_OR_RETURN(Platform platform, Of(agent));
  if (platform.is_local) return platform;
  v1::KnownPlatform known;
  known.set_architecture(platform.architecture);
  known.set_sm(platform.sm);
  known.set_is_jetson(platform.is_jetson);
  known.set_cuda(platform.cuda);
  known.set_glibc(platform.glibc);
  known.set_has_compiler(platform.has_compiler);
  known.set_has_toolkit(platform.has_toolkit);
  const Path file = PlatformFile(jdbg_home, platform.target);
  if (MakeFolders(file.parent_path()).ok())
    ReplaceFile(file, known.SerializeAsString()).IgnoreError();
  return platform;
}

std::optional<Platform> Platform::Remembered(const std::string& target, const Path& jdbg_home) {
  v1::KnownPlatform known;
  if (!known.ParseFromString(ReadFile(PlatformFile(jdbg_home, target)).value_or("")))
    return std::nullopt;
  const absl::StatusOr<Cpu> cpu = FindCpu(known.architecture());
  if (!cpu.ok()) return std::nullopt;
  return Platform{.target = target,
                  .architecture = known.architecture(),
                  .cpu = *cpu,
                  .sm = known.sm(),
                  .is_jetson = known.is_jetson(),
                  .has_compiler = known.has_compiler(),
                  .has_toolkit = known.has_toolkit(),
                  .cuda = known.cuda(),
                  .glibc = known.glibc()};
}

void Platform::Forget(const Path& jdbg_home, const std::string& target) {
  RemoveTree(PlatformFile(jdbg_home, target)).IgnoreError();
}

std::string Platform::Describe() const {
  return sm == 0 ? architecture : absl::StrCat(architecture, ", sm_", sm);
}

}  // namespace jdbg
