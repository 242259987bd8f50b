#include "agent/probe/gpu_access.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <map>
#include <mutex>
#include <set>

#include <sys/fsuid.h>
#include <unistd.h>
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/platform/accounts.h"
#include "agent/platform/loader.h"
#include "agent/platform/tegra.h"
#include "proto/findings.h"

namespace jdbg::agent {
namespace {

constexpr const char* kNodesCheck = "device nodes";
constexpr const char* kBackEndCheck = "debugger back end";
constexpr const char* kBackEnd = "libcudadebugger.so.1";

struct Node {
  const char* path;
  const char* consequence;
};

constexpr const char* kNoGpu = "programs find no GPU";
constexpr const char* kNoStops = "the debugger cannot start on the GPU";
constexpr std::array<Node, 7> kNodes = {{
    {"/dev/nvmap", kNoGpu},
    {"/dev/nvhost-ctrl-gpu", kNoGpu},
    {"/dev/nvgpu/igpu0/ctrl", kNoGpu},
    {"/dev/nvidiactl", kNoGpu},
    {"/dev/nvidia-uvm", kNoGpu},
    {"/dev/nvhost-dbg-gpu", kNoStops},
    {"/dev/nvgpu/igpu0/dbg", kNoStops},
}};

v1::Finding ExplainRefusal(const System& system, const Node& node, const struct stat& file) {
  const std::string user = UserName(system);
  const std::string cause = absl::StrCat(user.empty() ? "this user" : "user " + user,
                                         " cannot open ", node.path, ", so ", node.consequence);
  const std::optional<Group> group = FindGroup(system, file.st_gid);
  const bool is_open_to_group = (file.st_mode & S_IRGRP) != 0 && (file.st_mode & S_IWGRP) != 0;
  if (!group || group->id == 0 || !is_open_to_group) {
    return Failed(kNodesCheck, cause + "; no group may use it",
                  absl::StrCat("On the board: sudo chgrp video ", node.path, " && sudo chmod 660 ",
                               node.path, ". Use a udev rule to make that permanent."));
  }
  const bool is_listed = group->members.contains(user);
  v1::Finding finding =
      Failed(kNodesCheck,
             absl::StrCat(cause,
                          is_listed ? "; this login began before the user joined group "
                                    : "; the user is not in group ",
                          group->name),
             is_listed ? "Log in again, or run `jdbg doctor --fix`."
                       : absl::StrCat("Run `jdbg doctor --fix`; or, on the board, sudo gpasswd -a ",
                                      user.empty() ? "\"$(id -un)\"" : user, " ", group->name,
                                      " and log in again.",
                                      user.empty() ? " Start a container with --group-add " +
                                                         std::to_string(group->id) + "."
                                                   : ""));
  finding.mutable_repair()->set_join_group(group->name);
  return finding;
}

// On L4T 35 and 36 the node appears at the GPU's first power-up, and then belongs to this group.
std::optional<v1::Finding> CheckLateDebugNode(const System& system) {
  const Node& node = kNodes.back();
  const std::optional<Group> group = FindGroup(system, std::string("debug"));
  if (!system.Exists("/dev/nvgpu/igpu0/power") || system.Exists(node.path) || !group ||
      setfsuid(-1) == 0 || group_member(group->id) != 0)
    return std::nullopt;
  struct stat file {};
  file.st_gid = group->id;
  file.st_mode = S_IRGRP | S_IWGRP;
  return ExplainRefusal(system, node, file);
}

std::optional<Path> FindLibrary(const System& system, const Environment& environment,
                                const std::string& name) {
  const std::vector<Path> found =
      Loader(system,
             absl::StrSplit(ValueOf(environment, "LD_LIBRARY_PATH"), ':', absl::SkipEmpty()))
          .Find(name);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool Search(const Path& file, absl::string_view text) {
  const absl::StatusOr<Fd> input = OpenFile(file, O_RDONLY);
  std::string window;
  while (input.ok() && !absl::StrContains(window, text)) {
    const std::string more = ReadSome(input->get()).value_or("");
    if (more.empty()) return false;
    window.erase(0, window.size() - std::min(window.size(), text.size())).append(more);
  }
  return input.ok();
}

// A driver has up to 100 MB, and each run asks.
bool Mentions(const Path& file, const std::string& text) {
  static std::mutex mutex;
  static auto& answers =
      *new std::map<std::tuple<Path, std::filesystem::file_time_type, std::string>, bool>;
  std::error_code unknown;
  const std::lock_guard lock(mutex);
  const auto [answer, is_new] =
      answers.try_emplace({file, std::filesystem::last_write_time(file, unknown), text});
  if (is_new) answer->second = Search(file, text);
  return answer->second;
}

}  // namespace

std::vector<v1::Finding> CheckDeviceNodes(const System& system) {
  std::vector<v1::Finding> findings;
  std::set<gid_t> groups_reported;
  int present = 0;
  for (const Node& node : kNodes) {
    struct stat file {};
    if (stat(system.At(node.path).c_str(), &file) != 0) continue;
    ++present;
    const bool is_refused =
        absl::IsPermissionDenied(OpenFile(system.At(node.path), O_RDWR | O_NONBLOCK).status());
    if (is_refused && groups_reported.insert(file.st_gid).second) {
      findings.push_back(ExplainRefusal(system, node, file));
    }
  }
  if (const std::optional<v1::Finding> late = CheckLateDebugNode(system)) findings.push_back(*late);
  if (!findings.empty()) return findings;
  if (present > 0) return {Passed(kNodesCheck, "this user can open the GPU's device nodes")};
  if (!FindTegraChip(system)) return {Skipped(kNodesCheck, "there is no GPU device node in /dev")};
  return {Failed(kNodesCheck, "this Jetson has no GPU device node in /dev, so programs find no GPU",
                 "Start a container with --runtime nvidia. Outside one, see what `sudo dmesg` says "
                 "of nvgpu or nvidia.")};
}

BackEnd CheckBackEnd(const System& system, const Environment& environment) {
  if (const std::optional<Path> found = FindLibrary(system, environment, kBackEnd)) {
    return {Passed(kBackEndCheck, found->string())};
  }
  for (const Path& libraries : system.List("/usr/lib", ".*-linux-gnu.*")) {
    for (const Path& folder : system.List(libraries, "tegra|nvidia")) {
      if (!system.Exists(folder / kBackEnd)) continue;
      return {Passed(kBackEndCheck, (folder / kBackEnd).string() +
                                        ", which jdbg adds to the program's library path"),
              folder};
    }
  }
  const std::optional<Path> driver = FindLibrary(system, environment, "libcuda.so.1");
  if (!driver) return {Skipped(kBackEndCheck, "found no CUDA driver, libcuda.so.1")};
  if (!Mentions(system.At(*driver), "libcudadebugger.so")) {
    return {Passed(kBackEndCheck, "part of " + driver->string())};
  }
  return {Failed(
      kBackEndCheck,
      absl::StrCat(kBackEnd, " is missing, so a program would run through every kernel breakpoint"),
      FindTegraChip(system) ? "Install the package nvidia-l4t-cudadebuggingsupport on the board."
                            : "Install the package libcudadebugger1, or libnvidia-compute, of the "
                              "driver's version.")};
}

DumpSupport ProbeDumpSupport(const System& system, const Environment& environment) {
  const std::optional<Path> driver = FindLibrary(system, environment, "libcuda.so.1");
  if (!driver) return {};
  // Asking for dumps that the driver cannot take might keep the program from starting.
  std::vector<v1::Finding> findings = CheckDeviceNodes(system);
  const BackEnd back_end = CheckBackEnd(system, environment);
  findings.push_back(back_end.finding);
  for (const v1::Finding& finding : findings) {
    if (finding.severity() == v1::Finding::SEVERITY_ERROR)
      return {.has_driver = true, .obstacle = finding.cause() + ". " + finding.fix()};
  }
  const std::optional<Path> dumper = FindLibrary(system, environment, kBackEnd);
  return {.has_driver = true,
          .has_flags = Mentions(system.At(*driver), "CUDA_COREDUMP_GENERATION_FLAGS") ||
                       (dumper && Mentions(system.At(*dumper), "CUDA_COREDUMP_GENERATION_FLAGS")),
          .library_folder = back_end.folder};
}

}  // namespace jdbg::agent
