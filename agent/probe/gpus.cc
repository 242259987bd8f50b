#include "agent/probe/gpus.h"

#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

struct TegraChip {
  const char* compatible;
  const char* name;
  uint32_t sm;
};

// Carrier boards replace the board's entry in `compatible`, so only the chip's is reliable.
constexpr std::array<TegraChip, 8> kTegraChips = {{
    {"nvidia,tegra124", "Tegra K1", 32},
    {"nvidia,tegra210", "Tegra X1", 53},
    {"nvidia,tegra186", "Tegra X2", 62},
    {"nvidia,tegra194", "Xavier", 72},
    {"nvidia,tegra234", "Orin", 87},
    {"nvidia,tegra23x", "Orin", 87},
    {"nvidia,tegra264", "Thor", 110},
    {"nvidia,tegra26x", "Thor", 110},
}};

v1::Gpu MakeGpu(absl::string_view name, uint32_t sm) {
  v1::Gpu gpu;
  gpu.set_name(std::string(name));
  gpu.set_sm(sm);
  return gpu;
}

std::optional<v1::Gpu> FindTegraGpu(const Path& root) {
  const std::string compatible = ReadFile(root / "proc/device-tree/compatible").value_or("");
  for (absl::string_view entry : absl::StrSplit(compatible, '\0')) {
    for (const TegraChip& chip : kTegraChips) {
      if (entry == chip.compatible) return MakeGpu(chip.name, chip.sm);
    }
  }
  return std::nullopt;
}

std::vector<v1::Gpu> AskNvidiaSmi(const Environment& environment) {
  const absl::StatusOr<CommandResult> result = RunAndCapture(
      {.arguments = {"nvidia-smi", "--query-gpu=compute_cap,name", "--format=csv,noheader"},
       .environment = environment},
      absl::Seconds(30));
  std::vector<v1::Gpu> gpus;
  if (!result.ok() || !result->exit.ok()) return gpus;
  for (const std::string& line : SplitLines(result->output)) {
    const std::pair<std::string, std::string> row = absl::StrSplit(line, absl::MaxSplits(',', 1));
    uint32_t sm = 0;
    if (absl::SimpleAtoi(absl::StrReplaceAll(row.first, {{".", ""}}), &sm)) {
      gpus.push_back(MakeGpu(absl::StripAsciiWhitespace(row.second), sm));
    }
  }
  return gpus;
}

}  // namespace

std::vector<v1::Gpu> FindGpus(const Path& root, const Environment& environment) {
  if (const std::optional<v1::Gpu> gpu = FindTegraGpu(root)) return {*gpu};
  return AskNvidiaSmi(environment);
}

}  // namespace jdbg::agent
