#include "agent/sessions/login_limits.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

namespace jdbg::agent {
namespace {

using Resource = __rlimit_resource;

// As prlimit(1) names them, in the order of their numbers.
constexpr std::array kResourceNames = {
    "cpu",     "fsize", "data",  "stack",      "core",     "rss",  "nproc",  "nofile",
    "memlock", "as",    "locks", "sigpending", "msgqueue", "nice", "rtprio", "rttime"};

std::string LimitWarning(absl::string_view what) {
  return absl::StrCat(
      "the program does not get this login's ", what,
      ", because a login with lower limits started the agent, which is still in use");
}

}  // namespace

v1::LoginLimits ReadLimits(pid_t pid) {
  v1::LoginLimits limits;
  rlimit64 limit{};
  for (size_t number = 0; number < kResourceNames.size() &&
                          prlimit64(pid, static_cast<Resource>(number), nullptr, &limit) == 0;
       ++number) {
    v1::LoginLimits::Resource& resource = *limits.add_resources();
    resource.set_soft(limit.rlim_cur);
    resource.set_hard(limit.rlim_max);
  }
  limits.set_nice(getpriority(PRIO_PROCESS, pid));
  limits.set_umask(umask(0));
  umask(limits.umask());
  cpu_set_t cpus{};
  sched_getaffinity(pid, sizeof cpus, &cpus);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) limits.add_cpus(cpu);
  }
  // A login that is free to use every CPU is also free to use those that a power mode turns on.
  if (limits.cpus_size() == sysconf(_SC_NPROCESSORS_ONLN)) limits.clear_cpus();
  return limits;
}

std::vector<std::string> ApplyLimits(const v1::LoginLimits& limits, pid_t pid) {
  std::vector<std::string> warnings;
  if (getpriority(PRIO_PROCESS, pid) != limits.nice() &&
      setpriority(PRIO_PROCESS, pid, limits.nice()) != 0) {
    warnings.push_back(LimitWarning("niceness"));
  }
  for (int number = 0; number < std::min<int>(limits.resources_size(), kResourceNames.size());
       ++number) {
    const auto resource = static_cast<Resource>(number);
    const rlimit64 wanted{limits.resources(number).soft(), limits.resources(number).hard()};
    if (prlimit64(pid, resource, &wanted, nullptr) == 0) continue;
    rlimit64 possible{};
    if (prlimit64(pid, resource, nullptr, &possible) != 0) continue;
    possible.rlim_cur = std::min(wanted.rlim_cur, possible.rlim_max);
    prlimit64(pid, resource, &possible, nullptr);
    if (possible.rlim_cur != wanted.rlim_cur) {
      warnings.push_back(LimitWarning(absl::StrCat(kResourceNames[number], " limit")));
    }
  }
  cpu_set_t cpus{};
  for (const uint32_t cpu : limits.cpus()) CPU_SET(cpu, &cpus);
  if (!limits.cpus().empty() && sched_setaffinity(pid, sizeof cpus, &cpus) != 0) {
    warnings.push_back(LimitWarning("CPUs"));
  }
  return warnings;
}

bool CanGiveLimits(const v1::LoginLimits& own, const v1::LoginLimits& wanted) {
  for (int number = 0; number < std::min(own.resources_size(), wanted.resources_size()); ++number) {
    if (own.resources(number).hard() < wanted.resources(number).hard()) return false;
  }
  return own.nice() <= wanted.nice();
}

void LiftOwnLimits() {
  // A full queue takes more than the usual 1024 descriptors, and gRPC stops listening for good if
  // they run out.
  for (const Resource resource :
       {RLIMIT_NOFILE, RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_AS, RLIMIT_NPROC}) {
    rlimit64 limit{};
    getrlimit64(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit64(resource, &limit);
  }
  umask(S_IWGRP | S_IWOTH);
  cpu_set_t all{};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &all);
  sched_setaffinity(0, sizeof all, &all);
}

}  // namespace jdbg::agent
