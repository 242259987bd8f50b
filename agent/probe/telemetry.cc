#include "agent/probe/telemetry.h"

#include <re2/re2.h>

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "agent/platform/display_manager.h"
#include "agent/platform/power_modes.h"
#include "agent/platform/tegra.h"
#include "agent/probe/gpus.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr absl::Duration kLoadInterval = absl::Milliseconds(200);
constexpr int64_t kMega = 1'000'000;

struct Ticks {
  uint64_t busy = 0;
  uint64_t all = 0;
};

std::map<std::string, Ticks> ReadCpuTicks(const System& system) {
  constexpr size_t kIdle = 4;
  constexpr size_t kWaiting = 5;
  // Guest time follows, and is part of user time already.
  constexpr size_t kColumns = 9;
  std::map<std::string, Ticks> cpus;
  for (const std::string& line : SplitLines(system.Read("/proc/stat").value_or(""))) {
    const std::vector<std::string> columns = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (columns.size() < kColumns || !absl::StartsWith(line, "cpu")) continue;
    Ticks& cpu = cpus[columns.front()];
    uint64_t ticks = 0;
    for (size_t i = 1; i < kColumns && absl::SimpleAtoi(columns[i], &ticks); ++i) {
      cpu.all += ticks;
      if (i != kIdle && i != kWaiting) cpu.busy += ticks;
    }
  }
  return cpus;
}

// The files are PREFIXcur_freq, PREFIXmin_freq and PREFIXmax_freq.
void ReadClock(const System& system, const std::string& prefix, int64_t units_per_mhz,
               v1::Telemetry::Processor& processor) {
  const std::optional<int64_t> clock = system.ReadNumber(prefix + "cur_freq");
  if (!clock) return;
  processor.set_clock_mhz(*clock / units_per_mhz);
  processor.set_is_pinned(system.Read(prefix + "min_freq") == system.Read(prefix + "max_freq"));
}

void AddCpus(const System& system, std::map<std::string, Ticks> before, v1::Telemetry& telemetry) {
  std::map<std::string, Ticks> after = ReadCpuTicks(system);
  for (const Path& folder : CpuFolders(system)) {
    if (system.Read(folder / "online") == "0") continue;
    const std::string name = folder.filename();
    v1::Telemetry::Processor& cpu = *telemetry.add_cpus();
    cpu.set_name(name);
    if (after[name].all > before[name].all) {
      cpu.set_load_percent(std::min<uint64_t>(100, 100 * (after[name].busy - before[name].busy) /
                                                       (after[name].all - before[name].all)));
    }
    ReadClock(system, folder / "cpufreq/scaling_", 1000, cpu);
  }
}

void AddMemory(const std::string& name, uint64_t used, uint64_t total, v1::Telemetry& telemetry) {
  v1::Telemetry::Memory& memory = *telemetry.add_memories();
  memory.set_name(name);
  memory.set_used_bytes(used);
  memory.set_total_bytes(total);
}

void AddTemperature(const std::string& name, double celsius, v1::Telemetry& telemetry) {
  v1::Telemetry::Temperature& temperature = *telemetry.add_temperatures();
  temperature.set_name(Printable(name));
  temperature.set_celsius(celsius);
}

void AddRail(const std::string& name, double watts, v1::Telemetry& telemetry) {
  v1::Telemetry::Rail& rail = *telemetry.add_power();
  rail.set_name(name);
  rail.set_watts(watts);
}

uint64_t MemoryFigure(const System& system, const std::string& name) {
  uint64_t kib = 0;
  RE2::PartialMatch(system.Read("/proc/meminfo").value_or(""), "(?m)^" + name + R"(: +(\d+))",
                    &kib);
  return kib * 1024;
}

void AddSystemMemory(const System& system, v1::Telemetry& telemetry) {
  const uint64_t total = MemoryFigure(system, "MemTotal");
  if (total > 0) AddMemory("RAM", total - AvailableMemory(system), total, telemetry);
}

void AddThermalZones(const System& system, v1::Telemetry& telemetry) {
  static const LazyRE2 kSuffix = {"[-_]therm(al)?$"};
  for (const Path& zone : system.List("/sys/devices/virtual/thermal", R"(thermal_zone\d+)")) {
    std::string name = system.Read(zone / "type").value_or("");
    RE2::Replace(&name, *kSuffix, "");
    const std::optional<int64_t> millidegrees = system.ReadNumber(zone / "temp");
    // A sensor that is off reads -256 degrees, and the PMIC's always reads 100.
    if (!millidegrees || *millidegrees <= -256'000 || absl::StartsWith(name, "PMIC")) continue;
    AddTemperature(name, static_cast<double>(*millidegrees) / 1000, telemetry);
  }
}

// Fans and alerts are cooling devices too, but cost no speed.
void AddThrottling(const System& system, v1::Telemetry& telemetry) {
  static const LazyRE2 kSlowsClock = {"(?i)cpufreq|devfreq|balanced|tegra-heavy"};
  for (const Path& device : system.List("/sys/devices/virtual/thermal", R"(cooling_device\d+)")) {
    const std::string type = system.Read(device / "type").value_or("");
    if (RE2::PartialMatch(type, *kSlowsClock) && system.ReadNumber(device / "cur_state") > 0) {
      telemetry.add_throttled_by(Printable(type));
    }
  }
}

std::string FirstTegrastatsLine(const System& system) {
  const std::optional<Path> tool = system.FindTool("tegrastats");
  absl::StatusOr<Pipe> output = MakePipe();
  if (!tool || !output.ok()) return "";
  const absl::StatusOr<Subprocess> process =
      Subprocess::Start({.arguments = {*tool, "--interval", "100"},
                         .fds = {kNullFd, output->write.get(), kNullFd},
                         .isolation = Isolation::kProcessGroup,
                         .dies_with_parent = true});
  output->write.Close();
  std::string text;
  while (!absl::StrContains(text, '\n') && WaitReadable({output->read.get()}, absl::Seconds(2))) {
    const std::string more = ReadSome(output->read.get()).value_or("");
    if (more.empty()) break;
    text += more;
  }
  return text.substr(0, text.find('\n'));
}

// The power monitors lie elsewhere in each release, and tegrastats knows them all.
void AddTegrastats(const System& system, v1::Telemetry& telemetry) {
  const std::string line = FirstTegrastatsLine(system);
  static const LazyRE2 kMemoryClock = {R"(EMC_FREQ \d*%?@(\d+))"};
  if (uint32_t mhz = 0; RE2::PartialMatch(line, *kMemoryClock, &mhz)) {
    telemetry.set_memory_clock_mhz(mhz);
  }
  // The present milliwatts, then averages. Memory figures look alike, but end in another unit.
  static const LazyRE2 kRail = {R"(\b([A-Z]\w*) (\d+)(?:mW)?(?:/\d+(?:mW)?)+(?: |$))"};
  re2::StringPiece rest = line;
  std::string name;
  for (double milliwatts = 0; RE2::FindAndConsume(&rest, *kRail, &name, &milliwatts);) {
    AddRail(name, milliwatts / 1000, telemetry);
  }
}

void AddTegraGpu(const System& system, v1::Telemetry& telemetry) {
  v1::Telemetry::Processor& gpu = *telemetry.add_gpus();
  gpu.set_name("gpu0");
  const std::vector<Path> folders = GpuClockFolders(system);
  if (folders.empty()) return;
  ReadClock(system, folders.front() / "", kMega, gpu);
  if (const std::optional<int64_t> permille = system.ReadNumber(folders.front() / "device/load")) {
    gpu.set_load_percent(*permille / 10);
  }
}

void AddDiscreteGpus(const Environment& environment, v1::Telemetry& telemetry) {
  for (const std::vector<std::string>& row :
       AskNvidiaSmi({"index", "utilization.gpu", "clocks.sm", "memory.used", "memory.total",
                     "temperature.gpu", "power.draw", "clocks_throttle_reasons.sw_thermal_slowdown",
                     "clocks_throttle_reasons.hw_thermal_slowdown"},
                    environment)) {
    v1::Telemetry::Processor& gpu = *telemetry.add_gpus();
    gpu.set_name("gpu" + row[0]);
    uint32_t number = 0;
    if (absl::SimpleAtoi(row[1], &number)) gpu.set_load_percent(number);
    if (absl::SimpleAtoi(row[2], &number)) gpu.set_clock_mhz(number);
    if (uint64_t used = 0; absl::SimpleAtoi(row[3], &used) && absl::SimpleAtoi(row[4], &number)) {
      AddMemory(gpu.name(), used << 20, uint64_t{number} << 20, telemetry);
    }
    double value = 0;
    if (absl::SimpleAtod(row[5], &value)) AddTemperature(gpu.name(), value, telemetry);
    if (absl::SimpleAtod(row[6], &value)) AddRail(gpu.name(), value, telemetry);
    if (row[7] == "Active" || row[8] == "Active") {
      telemetry.add_throttled_by(gpu.name() + " thermal slowdown");
    }
  }
}

// Thor's driver is the desktop's, and gives the load only through its own tool.
void AddLoadFromNvidiaSmi(const Environment& environment, v1::Telemetry::Processor& gpu) {
  const auto rows = AskNvidiaSmi({"utilization.gpu"}, environment);
  if (uint32_t load = 0; !rows.empty() && absl::SimpleAtoi(rows[0][0], &load)) {
    gpu.set_load_percent(load);
  }
}

}  // namespace

uint64_t AvailableMemory(const System& system) {
  const uint64_t estimate = MemoryFigure(system, "MemAvailable");
  // Linux 3.10 makes none.
  return estimate != 0 ? estimate
                       : MemoryFigure(system, "MemFree") + MemoryFigure(system, "Buffers") +
                             MemoryFigure(system, "Cached");
}

v1::Telemetry ReadTelemetry(const System& system, const Environment& environment) {
  v1::Telemetry telemetry;
  // First, so that the tools below do not count as load.
  const std::map<std::string, Ticks> before = ReadCpuTicks(system);
  system.Pause(kLoadInterval);
  AddCpus(system, before, telemetry);
  AddSystemMemory(system, telemetry);
  AddThermalZones(system, telemetry);
  AddThrottling(system, telemetry);
  if (FindTegraChip(system)) {
    AddTegraGpu(system, telemetry);
    if (!telemetry.gpus(0).has_load_percent()) {
      AddLoadFromNvidiaSmi(environment, *telemetry.mutable_gpus(0));
    }
    AddTegrastats(system, telemetry);
  } else {
    AddDiscreteGpus(environment, telemetry);
  }
  telemetry.set_power_mode(Printable(CurrentPowerMode(system).value_or(PowerMode()).name));
  if (const std::optional<bool> running = IsDisplayRunning(system).value_or(std::nullopt)) {
    telemetry.set_display_running(*running);
  }
  return telemetry;
}

}  // namespace jdbg::agent
