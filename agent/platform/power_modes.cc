#include "agent/platform/power_modes.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"

namespace jdbg::agent {

std::vector<PowerMode> ListPowerModes(const System& system) {
  static const LazyRE2 kMode = {R"(^\s*<\s*POWER_MODEL\s+ID=(\d+)\s+NAME=([^\s>]+))"};
  static const LazyRE2 kMask = {R"(^\s*\w+\s+(\w+_PG_MASK)\s+(\S+))"};
  std::vector<PowerMode> modes;
  for (const std::string& line : SplitLines(system.Read("/etc/nvpmodel.conf").value_or(""))) {
    PowerMode mode;
    std::string mask;
    std::string value;
    if (RE2::PartialMatch(line, *kMode, &mode.id, &mode.name)) {
      modes.push_back(mode);
    } else if (!modes.empty() && RE2::PartialMatch(line, *kMask, &mask, &value)) {
      modes.back().gating_masks[mask] = value;
    }
  }
  return modes;
}

absl::StatusOr<PowerMode> CurrentPowerMode(const System& system) {
  static const LazyRE2 kAnswer = {R"(NV Power Mode: *(\S+)\s+(\d+))"};
  ASSIGN_OR_RETURN(const CommandResult result, system.Run({"nvpmodel", "-q"}));
  PowerMode mode;
  if (RE2::PartialMatch(result.output, *kAnswer, &mode.name, &mode.id)) return mode;
  return absl::FailedPreconditionError("`nvpmodel -q` names no power mode");
}

absl::StatusOr<PowerModeChange> ChoosePowerMode(const System& system, const std::string& name) {
  PowerModeChange change;
  ASSIGN_OR_RETURN(change.from, CurrentPowerMode(system));
  std::vector<std::string> names;
  for (const PowerMode& mode : ListPowerModes(system)) {
    names.push_back(mode.name);
    if (absl::EqualsIgnoreCase(mode.name, name)) change.to = mode;
    if (mode.id == change.from.id) change.from = mode;
  }
  if (change.to.id.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the board has no mode '", name, "'\nChoose one of ", absl::StrJoin(names, ", "), "."));
  }
  // Even where the way there needs none, the way back would.
  if (change.to.gating_masks == change.from.gating_masks) return change;
  return absl::FailedPreconditionError(absl::StrCat(
      "going between ", change.from.name, " and ", change.to.name,
      " takes a reboot, which jdbg never does\nChange it yourself, on the board: sudo nvpmodel -m ",
      change.to.id));
}

absl::Status SetPowerMode(const System& system, const std::string& id) {
  // With no input, its question about a reboot goes unanswered, and it changes nothing.
  ASSIGN_OR_RETURN(const CommandResult result, system.Run({"nvpmodel", "-m", id}));
  const std::string printed = result.output + result.errors;
  if (absl::StrContains(printed, "Reboot required")) {
    return absl::FailedPreconditionError("nvpmodel wants to reboot, which jdbg never does");
  }
  static const LazyRE2 kError = {"(NVPM ERROR.*)"};
  std::string error = result.exit.ok() ? "" : "it " + result.exit.Describe();
  RE2::PartialMatch(printed, *kError, &error);
  if (error.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("`nvpmodel -m ", id, "` failed: ", error));
}

}  // namespace jdbg::agent
