#include "agent/probe/identity.h"

#include <re2/re2.h>

#include <array>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/platform/tegra.h"
#include "base/cuda_toolkits.h"
#include "base/desktop.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

struct Module {
  uint32_t sm;
  // Of the board's entries in `compatible`. The last of each chip matches any carrier board.
  const char* pattern;
  const char* name;
};

constexpr std::array<Module, 15> kModules = {{
    {32, "", "TK1"},
    {53, "p3450|p3448|p3541|p3542|jetson-nano", "Nano"},
    {53, "p2371|p2180|jetson-cv", "TX1"},
    {53, "", "TX1 or Nano"},
    {62, "p3636", "TX2 NX"},
    {62, "", "TX2"},
    {72, "p3668", "Xavier NX"},
    {72, "p2972|p2888|jetson-xavier", "AGX Xavier"},
    {72, "", "Xavier"},
    {87, "p3701", "AGX Orin"},
    {87, "p3767-000[01]", "Orin NX"},
    {87, "p3767-000[345]", "Orin Nano"},
    {87, "", "Orin"},
    {110, "p3834", "AGX Thor"},
    {110, "", "Thor"},
}};

std::string Extract(const std::optional<std::string>& text, const char* pattern) {
  std::string found;
  RE2::PartialMatch(text.value_or(""), RE2(pattern, RE2::Latin1), &found);
  return Printable(found);
}

std::string FindModule(const System& system) {
  const std::optional<TegraChip> chip = FindTegraChip(system);
  const std::string compatible = absl::StrJoin(ReadCompatible(system), " ");
  for (const Module& module : kModules) {
    if (chip && module.sm == chip->sm && RE2::PartialMatch(compatible, module.pattern)) {
      return absl::StrCat("Jetson ", module.name);
    }
  }
  return "";
}

std::string FindL4t(const System& system) {
  const std::optional<std::string> release = system.Read("/etc/nv_tegra_release");
  const std::string major = Extract(release, R"(^# R(\d+) )");
  if (!major.empty()) return major + "." + Extract(release, R"(REVISION: ([\d.]+))");
  return Extract(system.Read("/var/lib/dpkg/status"),
                 R"(Package: nvidia-l4t-core\n(?:.+\n)*?Version: ([\d.]+))");
}

// A revision that is not listed gets the JetPack's major version alone.
std::string JetPackOf(const std::string& l4t) {
  static const auto& releases = *new std::map<std::string, std::string>{
      {"21", "1.0 to 3.1"}, {"23.1", "2.0"},     {"23.2", "2.1"},     {"24.1", "2.2"},
      {"24.2", "2.3"},      {"24.2.1", "2.3.1"}, {"27.1", "3.0"},     {"28", "3"},
      {"28.1", "3.1"},      {"28.2", "3.2"},     {"28.2.1", "3.3"},   {"28.4", "3.3.3"},
      {"31", "4"},          {"31.0.1", "4.0"},   {"31.0.2", "4.1"},   {"31.1", "4.1.1"},
      {"32", "4"},          {"32.1", "4.2"},     {"32.2", "4.2.1"},   {"32.2.1", "4.2.2"},
      {"32.2.3", "4.2.3"},  {"32.3.1", "4.3"},   {"32.4.3", "4.4"},   {"32.4.4", "4.4.1"},
      {"32.5", "4.5"},      {"32.5.1", "4.5.1"}, {"32.5.2", "4.5.1"}, {"32.6.1", "4.6"},
      {"32.7.1", "4.6.1"},  {"32.7.2", "4.6.2"}, {"32.7.3", "4.6.3"}, {"32.7.4", "4.6.4"},
      {"32.7.5", "4.6.5"},  {"32.7.6", "4.6.6"}, {"35", "5"},         {"35.1", "5.0.2"},
      {"35.2.1", "5.1"},    {"35.3.1", "5.1.1"}, {"35.4.1", "5.1.2"}, {"35.5", "5.1.3"},
      {"35.6", "5.1.4"},    {"35.6.1", "5.1.5"}, {"35.6.2", "5.1.5"}, {"35.6.4", "5.1.6"},
      {"36", "6"},          {"36.3", "6.0"},     {"36.4", "6.1"},     {"36.4.3", "6.2"},
      {"36.4.4", "6.2.1"},  {"36.4.7", "6.2.1"}, {"36.5", "6.2.2"},   {"38", "7"},
      {"38.2", "7.0"},      {"38.2.1", "7.0"},   {"38.2.2", "7.0"},   {"38.4", "7.1"},
      {"39", "7"},          {"39.2", "7.2"},     {"39.2.1", "7.2"}};
  for (const char* part : {R"(^(.+?)(?:\.0)?$)", R"(^(\d+))"}) {
    const auto release = releases.find(Extract(l4t, part));
    if (release != releases.end()) return release->second;
  }
  return "";
}

std::string DriverCudaOf(const std::string& l4t) {
  static const auto& since = *new std::map<std::string, std::string, std::greater<>>{
      {"21", "6.5"},    {"23", "7.0"},    {"24.2", "8.0"}, {"28.2", "9.0"},
      {"31", "10.0"},   {"32.4", "10.2"}, {"34", "11.4"},  {"36", "12.2"},
      {"36.4", "12.6"}, {"38", "13.0"},   {"39", "13.2"}};
  const auto release = since.lower_bound(l4t);
  return release == since.end() ? "" : release->second;
}

std::string FindCuda(const System& system, const Environment& environment) {
  std::string version = Extract(system.Read("/usr/local/cuda/version.json"),
                                R"("cuda"\s*:\s*{[^}]*"version"\s*:\s*"(\d+\.\d+))");
  if (version.empty()) {
    version = Extract(system.Read("/usr/local/cuda/version.txt"), R"(Version (\d+\.\d+))");
  }
  const std::vector<Path> compilers =
      FindCudaTools("nvcc", ValueOf(environment, "PATH"), system.root());
  if (!version.empty() || compilers.empty()) return version;
  const absl::StatusOr<CommandResult> nvcc =
      RunAndCapture({.arguments = {compilers.front(), "--version"}, .environment = environment},
                    absl::Seconds(30));
  return nvcc.ok() ? Extract(nvcc->output, R"(V(\d+\.\d+))") : "";
}

}  // namespace

v1::Identity Identify(const System& system, const Environment& environment) {
  v1::Identity identity;
  identity.set_module(FindModule(system));
  const std::optional<std::string> model = system.Read("/proc/device-tree/model");
  identity.set_model(
      Extract(model ? model : system.Read("/sys/class/dmi/id/product_name"), "(.*)"));
  identity.set_l4t(FindL4t(system));
  identity.set_jetpack(JetPackOf(identity.l4t()));
  identity.set_cuda(FindCuda(system, environment));
  identity.set_driver_cuda(DriverCudaOf(identity.l4t()));
  identity.set_has_compiler(!system.List("/usr/include/c++", ".*").empty());
  identity.set_operating_system(
      Extract(system.Read("/etc/os-release"), R"(PRETTY_NAME="?([^"\n]*))"));
  identity.set_kernel(Extract(system.Read("/proc/sys/kernel/osrelease"), "(.*)"));
  identity.set_boot_id(Extract(system.Read(kBootIdFile), "(.*)"));
  return identity;
}

void UseUpgradedDriver(const System& system, Environment& environment) {
  const std::string folder = "/usr/local/cuda/compat";
  const std::string list = ValueOf(environment, "LD_LIBRARY_PATH");
  if (!system.Exists(folder + "/libcuda.so.1") || absl::StrContains(list, "/compat")) return;
  const std::string driver = DriverCudaOf(FindL4t(system));
  if (!driver.empty() && IsOlder(driver, FindCuda(system, environment)))
    environment["LD_LIBRARY_PATH"] = list.empty() ? folder : folder + ":" + list;
}

}  // namespace jdbg::agent
