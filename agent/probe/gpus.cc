#include "agent/probe/gpus.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/platform/tegra.h"
#include "agent/probe/tool_memory.h"
#include "base/text.h"

namespace jdbg::agent {

namespace {

std::vector<std::string> SmiQuery(const std::vector<std::string>& fields) {
  return {"nvidia-smi", "--query-gpu=" + absl::StrJoin(fields, ","),
          "--format=csv,noheader,nounits"};
}

std::vector<std::vector<std::string>> SmiRows(const std::vector<std::string>& fields,
                                              const absl::StatusOr<CommandResult>& result) {
  std::vector<std::vector<std::string>> rows;
  if (!result.ok() || !result->exit.ok()) return rows;
  for (const std::string& line : SplitLines(Printable(result->output))) {
    std::vector<std::string> row =
        absl::StrSplit(line, absl::MaxSplits(", ", static_cast<int>(fields.size()) - 1));
    if (row.size() == fields.size()) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

std::vector<std::vector<std::string>> AskNvidiaSmi(const std::vector<std::string>& fields,
                                                   const Environment& environment) {
  return SmiRows(fields, RunAndCapture({.arguments = SmiQuery(fields), .environment = environment},
                                       absl::Seconds(30)));
}

std::vector<v1::Gpu> FindGpus(const System& system, const Environment& environment) {
  v1::Gpu gpu;
  if (const std::optional<TegraChip> chip = FindTegraChip(system)) {
    gpu.set_name(chip->name);
    gpu.set_sm(chip->sm);
    gpu.set_integrated(true);
    return {gpu};
  }
  std::vector<v1::Gpu> gpus;
  const std::vector<std::string> fields = {"compute_cap", "name"};
  for (const auto& row : SmiRows(fields, AskOnce(SmiQuery(fields), environment))) {
    uint32_t sm = 0;
    if (!absl::SimpleAtoi(absl::StrReplaceAll(row[0], {{".", ""}}), &sm)) continue;
    gpu.set_name(row[1]);
    gpu.set_sm(sm);
    gpus.push_back(gpu);
  }
  return gpus;
}

}  // namespace jdbg::agent
