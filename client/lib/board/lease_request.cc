#include "client/lib/board/lease_request.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/desktop.h"
#include "base/text.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

// The first GPUs that can stop a kernel at any instruction.
constexpr uint32_t kFirstPreemptingSm = 60;

std::string OneLine(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text.substr(0, kMaxLeaseTextBytes)), {{"\n", "?"}});
}

// The first variable shows the CI system; all of them name the job.
std::string CiJob() {
  const std::vector<std::vector<const char*>> systems = {
      // The jobs of a matrix share all but their runner.
      {"GITHUB_RUN_ID", "GITHUB_JOB", "RUNNER_NAME"},
      {"CI_JOB_ID", "CI_PROJECT_PATH"},
      {"BUILDKITE_JOB_ID"},
      {"BUILD_TAG", "EXECUTOR_NUMBER"}};
  for (const std::vector<const char*>& variables : systems) {
    if (GetEnv(variables.front()).empty()) continue;
    std::string job = "CI job";
    for (const char* name : variables) {
      if (!GetEnv(name).empty()) absl::StrAppend(&job, " ", GetEnv(name));
    }
    return job;
  }
  return "";
}

}  // namespace

std::string HolderName() {
  for (const std::string& name : {GetEnv("JDBG_HOLDER"), CiJob()}) {
    if (!name.empty()) return OneLine(name);
  }
  utsname host{};
  uname(&host);
  const std::string user = GetEnv("USER");
  return OneLine(
      absl::StrCat(user.empty() ? absl::StrCat("uid ", getuid()) : user, "@", host.nodename));
}

bool CannotShareWithDesktop(const v1::Gpu& gpu) {
  return gpu.integrated() && gpu.sm() < kFirstPreemptingSm;
}

absl::StatusOr<v1::LeaseRequest> MakeLeaseRequest(const AgentClient& agent,
                                                  const BoardOptions& options,
                                                  const std::string& purpose,
                                                  const std::vector<v1::Gpu>& debugged) {
  const auto can_use_software_preemption = [](const v1::Gpu& gpu) {
    return gpu.sm() >= 35 && gpu.sm() < kFirstPreemptingSm;
  };
  v1::LeaseRequest request;
  request.set_holder(HolderName());
  request.set_purpose(OneLine(purpose));
  if (options.wait_seconds) request.set_wait_seconds(*options.wait_seconds);
  for (const std::string& boot : {DesktopBootId(), agent.desktop_boot_id()}) {
    if (!boot.empty()) request.add_desktop_boot_ids(boot);
  }
  if (options.software_preemption && !debugged.empty()) {
    request.set_software_preemption(std::ranges::any_of(debugged, can_use_software_preemption));
    if (!request.software_preemption()) {
      agent.job().Warn(absl::StrCat(
          "left software preemption off: it is for sm_35 to sm_53, and this GPU is sm_",
          debugged.front().sm()));
    }
  }

  const bool needs_gpu_alone = std::ranges::any_of(debugged, CannotShareWithDesktop);
  v1::BoardSettings& settings = *request.mutable_settings();
  settings.set_stop_display(
      options.stop_display.value_or(needs_gpu_alone && !request.software_preemption()));
  settings.set_disable_watchdog(options.disable_watchdog.value_or(needs_gpu_alone));
  settings.set_pin_cpu_clock(options.pin_cpu);
  settings.set_pin_gpu_clock(options.pin_gpu);
  settings.set_pin_memory_clock(options.pin_memory);
  settings.set_power_mode(options.power_mode);
  settings.set_disable_rail_gating(options.disable_rail_gating);
  return request;
}

}  // namespace jdbg
