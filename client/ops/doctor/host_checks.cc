#include "client/ops/doctor/host_checks.h"

#include "absl/strings/str_cat.h"
#include "client/lib/build/compilers.h"
#include "client/lib/build/sysroot.h"
#include "client/lib/project/resources.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/doctor/board_checks.h"
#include "proto/findings.h"

namespace jdbg::doctor {
namespace {

v1::Finding CheckBuildTool(const char* check, const std::string& tool, const std::string& package) {
  if (const std::optional<Path> found = FindExecutable(tool, GetEnv("PATH"))) {
    return Passed(check, found->string());
  }
  return Warning(check, tool + " is not installed, so `jdbg deploy` can only send ready files",
                 absl::StrCat("Install the package ", package, "."));
}

v1::Finding CheckCompiler(const std::string& architecture) {
  constexpr const char* kCheck = "host compiler";
  const absl::StatusOr<Cpu> cpu = FindCpu(architecture);
  if (!cpu.ok()) return Explained(kCheck, v1::Finding::SEVERITY_ERROR, cpu.status().message());
  return CheckBuildTool(kCheck, cpu->Tool("g++"), cpu->Package("g++"));
}

// Sessions use the board's debugger, so this one only opens dumps without a board.
void CheckHostDebuggers(const Transport& local, const Report& report) {
  constexpr const char* kCheck = "host cuda-gdb";
  v1::DescribeRequest request;
  request.set_debuggers(true);
  const auto agent = AgentClient::Connect(local);
  const auto host = agent.ok() ? (*agent)->Describe(request) : agent.status();
  if (!host.ok())
    return report(Explained(kCheck, v1::Finding::SEVERITY_WARNING, host.status().message()));
  bool has_any = false;
  for (const v1::Debugger& debugger : host->debuggers()) {
    if (debugger.problem().empty() && !debugger.cuda()) continue;
    has_any = true;
    v1::Finding finding = DescribeDebugger(kCheck, debugger);
    if (!debugger.problem().empty())
      *finding.mutable_fix() += " Debugging on the board works without it.";
    report(finding);
  }
  if (!has_any) report(Skipped(kCheck, "there is none, so GPU dumps are opened on the board"));
}

}  // namespace

void CheckHost(const v1::Target& target, const Transport& local, const Report& report) {
  report(CheckBuildTool("host cmake", "cmake", "cmake"));
  report(CheckCompiler(target.architecture()));
  if (!target.has_local()) CheckHostDebuggers(local, report);
}

v1::Finding CheckNvcc(AgentClient& agent, const Path& jdbg_home) {
  constexpr const char* kCheck = "host nvcc";
  absl::StatusOr<Platform> platform = Platform::Of(agent);
  if (platform.ok()) platform->sysroot = Sysroot(jdbg_home, platform->target).root();
  const absl::StatusOr<Compilers> compilers =
      platform.ok() ? Compilers::Choose(*platform) : platform.status();
  const absl::Status obstacle = compilers.ok() ? compilers->cuda_obstacle : compilers.status();
  return obstacle.ok() ? Passed(kCheck, compilers->nvcc)
                       : Explained(kCheck, v1::Finding::SEVERITY_WARNING, obstacle.message());
}

}  // namespace jdbg::doctor
