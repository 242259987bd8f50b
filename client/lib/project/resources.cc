#include "client/lib/project/resources.h"

#include <elf.h>
#include <sys/utsname.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/environment.h"

namespace jdbg {
namespace {

absl::StatusOr<Path> Find(const Path& relative, absl::string_view what,
                          const std::string& architecture) {
  const Path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (IsFile(prefix / relative)) return prefix / relative;
  return absl::NotFoundError(absl::StrCat(
      "the ", what, " for ", architecture, " is missing: ", (prefix / relative).string(),
      "\nInstall jdbg again, or in a checkout run `./dev build`."));
}

}  // namespace

std::string HostArchitecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

bool Cpu::is_host() const { return FindCpu(HostArchitecture()).value_or(Cpu()).name == name; }

std::string Cpu::Tool(const std::string& tool) const {
  if (is_host()) return tool;
  const std::string prefix = GetEnv("CROSS_COMPILE");
  return (prefix.empty() ? triple + "-" : prefix) + tool;
}

std::string Cpu::Package(const std::string& package) const {
  return is_host() ? package : package + "-" + absl::StrReplaceAll(triple, {{"_", "-"}});
}

std::optional<Cpu> CpuOfElf(uint16_t machine) {
  if (machine == EM_AARCH64) return Cpu{"aarch64", "aarch64-linux-gnu", machine, EM_ARM};
  if (machine == EM_ARM) return Cpu{"armhf", "arm-linux-gnueabihf", machine};
  if (machine == EM_X86_64) return Cpu{"x86_64", "x86_64-linux-gnu", machine, EM_386};
  return std::nullopt;
}

absl::StatusOr<Cpu> FindCpu(const std::string& architecture) {
  // armv8l is a 32-bit system on a 64-bit CPU.
  const std::map<std::string, uint16_t> machines = {
      {"aarch64", EM_AARCH64}, {"armv7l", EM_ARM}, {"armv8l", EM_ARM}, {"x86_64", EM_X86_64}};
  const auto known = machines.find(architecture);
  if (const auto cpu = CpuOfElf(known == machines.end() ? EM_NONE : known->second)) return *cpu;
  return absl::UnimplementedError(absl::StrCat("jdbg does not support the CPU '", architecture,
                                               "'\nUse a board with aarch64, armv7l or x86_64."));
}

absl::StatusOr<Path> FindAgentBinary(const std::string& architecture) {
  if (architecture == HostArchitecture()) return Find("bin/jdbg-agent", "agent", architecture);
  ASSIGN_OR_RETURN(const Cpu cpu, FindCpu(architecture));
  return Find("libexec/jdbg/jdbg-agent-" + cpu.name, "agent", architecture);
}

absl::StatusOr<Path> FindToolchainFile(const std::string& name) {
  return Find("share/jdbg/toolchains/" + name + ".cmake", "toolchain file", name);
}

}  // namespace jdbg
