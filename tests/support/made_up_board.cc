#include "tests/support/made_up_board.h"

#include <algorithm>
#include <fstream>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/paths.h"

namespace jdbg::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCpus = "sys/devices/system/cpu";
constexpr const char* kModes = R"(# < POWER_MODEL ID=9 NAME=COMMENT >
< PARAM TYPE=FILE NAME=TPC_POWER_GATING >
TPC_PG_MASK /sys/devices/gpu.0/tpc_pg_mask
< POWER_MODEL ID=0 NAME=LOW >
CPU_ONLINE CORE_2 0
TPC_POWER_GATING TPC_PG_MASK 0
GPU MAX_FREQ 612000000
< POWER_MODEL ID=1 NAME=GATED >
TPC_POWER_GATING TPC_PG_MASK 240
< POWER_MODEL ID=2 NAME=MAXN >
TPC_POWER_GATING TPC_PG_MASK 0
GPU MAX_FREQ -1
< PM_CONFIG DEFAULT=0 >)";

}  // namespace

const std::vector<Generation>& Generations() {
  static const auto& generations = *new std::vector<Generation>{
      {"TK1", "nvidia,jetson-tk1 nvidia,tegra124", "R21 (release), REVISION: 5.0", "6.5", "", ""},
      {"TX1", "nvidia,p2371-2180 nvidia,tegra210", "R28 (release), REVISION: 2.1", "9.0",
       "57000000.gpu",
       "RAM 388/3984MB (lfb 779x4MB) IRAM 0/252kB(lfb 252kB) CPU [0%@1734] EMC_FREQ 0%@1600 "
       "GR3D_FREQ 0%@998 APE 25 AO@30.5C VDD_IN 2100/2000"},
      {"Nano", "nvidia,p3450-0000 nvidia,jetson-nano nvidia,tegra210",
       "R32 (release), REVISION: 7.6", "10.2", "57000000.gpu",
       "RAM 331/3964MB (lfb 758x4MB) SWAP 0/1982MB (cached 0MB) EMC_FREQ 3%@204 PLL@20.5C "
       "POM_5V_IN 2100/933 POM_5V_GPU 0/0"},
      {"TX2", "nvidia,quill nvidia,tegra186", "R32 (release), REVISION: 4.4", "10.2",
       "17000000.gp10b",
       "RAM 696/7854MB (lfb 1675x4MB) EMC_FREQ 1%@665 MTS fg 0% bg 0% VDD_IN 2100/1383"},
      {"Xavier", "nvidia,p3509-0000+p3668-0001 nvidia,tegra194", "R35 (release), REVISION: 2.1",
       "11.4", "17000000.gv11b",
       "RAM 408/15823MB EMC_FREQ 0%@2133 GPU@28C GPU 2100/1155 CPU 385/385"},
      {"Orin", "nvidia,p3768-0000+p3767-0005-super nvidia,p3767-0005 nvidia,tegra234",
       "R36 (release), REVISION: 4.3", "12.6", "17000000.gpu",
       "07-25-2026 09:08:28 RAM 2064/7620MB (lfb 1x2MB) EMC_FREQ 3%@3199 GR3D_FREQ 12%@[1300,1300] "
       "gpu@47.625C/47.625C VDD_GPU_SOC 2100mW/5139mW/5139mW"},
      {"Thor", "nvidia,p4071-0000+p3834-0008 nvidia,tegra264", "R38 (release), REVISION: 2.2",
       "13.0", "gpu-gpc-0",
       "04-21-2026 15:50:52 RAM 105265/125772MB EMC_FREQ 0%@2750 GR3D_FREQ @[314,314,314] "
       "VDD_GPU 2100mW/1962mW VIN 19780mW/19780mW"}};
  return generations;
}

const Generation& GenerationNamed(const std::string& name) {
  return *std::ranges::find(Generations(), name, &Generation::name);
}

std::string MadeUpBoard::Get(const Path& file) const {
  return std::string(absl::StripAsciiWhitespace(ReadFile(root_ / file).value_or("")));
}

void MadeUpBoard::Put(const Path& file, const std::string& text) const {
  fs::create_directories((root_ / file).parent_path());
  std::ofstream(root_ / file) << text << "\n";
}

void MadeUpBoard::Boot(const Generation& generation) const {
  Put("proc/sys/kernel/random/boot_id", std::to_string(std::random_device()()));
  Put(kDisplay, "running");
  AddCpus();
  AddGpu(generation);
  AddMemoryClock(generation);
  if (!IsFile(root_ / "etc/nv_tegra_release")) {
    AddIdentity(generation);
    AddTools(generation);
  }
  if (generation.name == "TX2") {
    Put("sys/module/qos/parameters/enable", "1");
    Put("sys/kernel/debug/tegra_cpufreq/M_CLUSTER/cc3/enable", "1");
  }
  EnterMode(Get(kMode) == "pmode:0002" ? "2" : "0");
}

void MadeUpBoard::AddCpus() const {
  for (int number = 0; number < 4; ++number) {
    const Path cpu = Path(kCpus) / absl::StrCat("cpu", number);
    const Path policy = absl::StrCat("cpufreq/policy", number / 2 * 2);
    Put(cpu / "online", "1");
    Put(cpu / "cpuidle/state0/disable", "0");
    Put(kCpus / policy / "scaling_cur_freq", "729600");
    if (!fs::exists(root_ / cpu / "cpufreq"))
      fs::create_symlink(".." / policy, root_ / cpu / "cpufreq");
  }
}

void MadeUpBoard::AddGpu(const Generation& generation) const {
  const Path devfreq = "sys/class/devfreq";
  if (generation.name == "TK1") {
    Put("sys/kernel/debug/gk20a.0/timeouts_enabled", "Y");
    Put("sys/kernel/debug/clock/override.gbus/max", "852000000");
    Put("sys/kernel/debug/clock/override.gbus/rate", "72000000");
    Put("sys/kernel/debug/clock/override.gbus/state", "0");
    return;
  }
  Put(devfreq / generation.devfreq / "cur_freq", "306000000");
  // A video engine's, which is no business of jdbg's.
  Put(devfreq / "15340000.vic/min_freq", "115200000");
  Put(devfreq / "15340000.vic/max_freq", "729600000");
  if (generation.name == "Thor") {
    Put(devfreq / "gpu-nvd-0/cur_freq", "306000000");
    Put("sys/bus/pci/devices/0000:01:00.0/power/control", "auto");
    return;
  }
  Put(devfreq / generation.devfreq / "device/load", "427");
  Put(devfreq / generation.devfreq / "device/railgate_enable", "1");
  Put("sys/kernel/debug/gpu.0/timeouts_enabled", "Y");
}

void MadeUpBoard::AddMemoryClock(const Generation& generation) const {
  const Path debug = "sys/kernel/debug";
  if (generation.name == "TK1") {
    Put(debug / "clock/override.emc/max", "924000000");
    Put(debug / "clock/override.emc/rate", "204000000");
    Put(debug / "clock/override.emc/state", "0");
  } else if (absl::EndsWith(generation.compatible, "tegra210")) {
    Put(debug / "tegra_bwmgr/emc_max_rate", "1600000000");
    Put(debug / "clk/override.emc/clk_rate", "204000000");
    Put(debug / "clk/override.emc/clk_update_rate", "");
    Put(debug / "clk/override.emc/clk_state", "0");
  } else if (generation.name == "Thor") {
    Put("sys/class/devfreq/bwmgr/min_freq", "204000000");
    Put("sys/class/devfreq/bwmgr/max_freq", "2133000000");
  } else {
    Put(debug / "bpmp/debug/clk/emc/max_rate", "3199000000");
    Put(debug / "bpmp/debug/clk/emc/rate", "204000000");
    Put(debug / "bpmp/debug/clk/emc/mrq_rate_locked", "0");
    Put(generation.cuda < "12" ? "sys/kernel/nvpmodel_emc_cap/emc_iso_cap"
                               : "sys/kernel/nvpmodel_clk_cap/emc",
        "2133000000");
  }
  if (generation.name == "Orin") Put(debug / "bpmp/debug/bwmgr/bwmgr_halt", "0");
}

void MadeUpBoard::AddIdentity(const Generation& generation) const {
  Put("proc/device-tree/compatible",
      absl::StrReplaceAll(generation.compatible + " ", {{" ", std::string(1, '\0')}}));
  std::ofstream(root_ / "proc/device-tree/model") << generation.name << " Developer Kit" << '\0';
  Put("etc/nv_tegra_release", "# " + generation.release + ", GCID: 1, BOARD: generic");
  if (std::stod(generation.cuda) < 11) {
    Put("usr/local/cuda/version.txt", "CUDA Version " + generation.cuda + ".300");
  } else {
    Put("usr/local/cuda/version.json",
        "{\n \"cuda\" : {\n  \"name\" : \"CUDA SDK\",\n  \"version\" : \"" + generation.cuda +
            ".11\"\n }\n}");
  }
  Put("proc/meminfo", "MemTotal: 4000000 kB\nMemFree: 1000000 kB\nMemAvailable: 3000000 kB");
  int zone = 0;
  for (const auto& [type, millidegrees] :
       {std::pair{"GPU-therm", "41500"}, {"PMIC-Die", "100000"}, {"cv0-thermal", "-256000"}}) {
    const Path folder = absl::StrCat("sys/devices/virtual/thermal/thermal_zone", zone++);
    Put(folder / "type", type);
    Put(folder / "temp", millidegrees);
  }
  Put(generation.name == "Thor" ? "dev/nvidiactl" : "dev/nvmap", "");
  if (generation.name != "Thor") Put("dev/nvhost-dbg-gpu", "");
}

void MadeUpBoard::AddTools(const Generation& generation) const {
  fs::create_directories(root_ / "usr/sbin");
  const auto add = [&](const char* name) {
    fs::create_symlink(BuildPath("tests/made_up_tool"), root_ / "usr/sbin" / name);
  };
  if (generation.name == "TK1") {
    Put("proc/1/comm", "init");
    return add("initctl");
  }
  fs::create_directories(root_ / "run/systemd/system");
  add("systemctl");
  add("nvpmodel");
  Put("etc/nvpmodel.conf", kModes);
  Put("usr/bin/tegrastats", "#!/bin/sh\necho '" + generation.tegrastats + "'; exec sleep 600");
  fs::permissions(root_ / "usr/bin/tegrastats", fs::perms::owner_all);
}

void MadeUpBoard::EnterMode(const std::string& id) const {
  const bool is_low = id == "0";
  Put(kMode, "pmode:000" + id);
  for (const char* cpu : {"cpu2", "cpu3"}) Put(Path(kCpus) / cpu / "online", is_low ? "0" : "1");
  for (const char* policy : {"cpufreq/policy0", "cpufreq/policy2"}) {
    Put(Path(kCpus) / policy / "scaling_min_freq", "115200");
    Put(Path(kCpus) / policy / "scaling_max_freq", is_low ? "1190400" : "2201600");
  }
  for (const Path& gpu : ListFolder(root_ / "sys/class/devfreq")) {
    if (!IsFile(gpu / "cur_freq")) continue;
    Put(gpu / "min_freq", "306000000");
    Put(gpu / "max_freq", is_low ? "612000000" : "1300500000");
    if (IsFile(gpu / "device/load")) Put(gpu / "device/railgate_enable", "1");
  }
}

std::map<std::string, std::string> MadeUpBoard::State() const {
  std::map<std::string, std::string> state = {{kDisplay, Get(kDisplay)}, {kMode, Get(kMode)}};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_ / "sys")) {
    if (!entry.is_regular_file()) continue;
    const std::string file = entry.path().string().substr(root_.string().size() + 1);
    // One is write-only, and an offline CPU's limits do not show.
    const bool is_hidden =
        absl::EndsWith(file, "clk_update_rate") ||
        (absl::StrContains(file, "policy2") && Get(Path(kCpus) / "cpu2/online") == "0");
    if (!is_hidden) state[file] = Get(file);
  }
  return state;
}

CommandResult MadeUpBoard::RunNvpmodel(const std::vector<std::string>& arguments) const {
  if (arguments[1] == "-q") {
    return {.output = absl::StrCat("NVPM WARN: fan mode is not set!\nNV Power Mode: ",
                                   Get(kMode) == "pmode:0000" ? "LOW\n0\n" : "MAXN\n2\n")};
  }
  if (arguments.size() == 3 && arguments[2] != "1" && !IsFile(root_ / "always-asks-to-reboot")) {
    EnterMode(arguments[2]);
    return {};
  }
  return {.exit = {.code = 234},
          .output =
              "NVPM WARN: Reboot required for changing to this power mode: 0\n"
              "NVPM WARN: DO YOU WANT TO REBOOT NOW? enter YES/yes to confirm:\n"};
}

CommandResult MadeUpBoard::RunTool(const std::vector<std::string>& arguments) const {
  if (arguments[0] == "nvpmodel") return RunNvpmodel(arguments);
  const std::string& verb = arguments[1];
  const bool is_running = Get(kDisplay) == "running";
  if (verb == "show") {
    return {.output = absl::StrCat("LoadState=loaded\nActiveState=",
                                   is_running ? "active\n" : "inactive\n")};
  }
  if (verb == "status")
    return {.output = is_running ? "lightdm start/running, process 9\n" : "lightdm stop/waiting\n"};
  if (verb == "start" || verb == "stop") Put(kDisplay, verb == "start" ? "running" : "stopped");
  return {};
}

}  // namespace jdbg::test
