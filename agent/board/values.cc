#include "agent/board/values.h"

#include <re2/re2.h>

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/platform/display_manager.h"
#include "agent/platform/power_modes.h"

namespace jdbg::agent {
namespace {

// cpufreq applies a limit some time after the write.
constexpr int kReadAttempts = 10;
constexpr absl::Duration kReadPause = absl::Milliseconds(50);
// A clock runs at the nearest rate that it can make.
constexpr double kRateTolerance = 0.05;

bool Matches(const Entry& entry, const std::string& value, const std::string& wanted) {
  double rate = 0;
  double wanted_rate = 0;
  return value == wanted || (entry.is_volatile() && absl::SimpleAtod(value, &rate) &&
                             absl::SimpleAtod(wanted, &wanted_rate) &&
                             std::abs(rate - wanted_rate) <= kRateTolerance * wanted_rate);
}

}  // namespace

absl::StatusOr<std::string> ReadValue(const System& system, const Entry& entry) {
  if (entry.kind() == Entry::KIND_DISPLAY_MANAGER) {
    ASSIGN_OR_RETURN(const std::optional<bool> running, IsDisplayRunning(system));
    return running.value_or(false) ? kDisplayRunning : kDisplayStopped;
  }
  if (entry.kind() == Entry::KIND_POWER_MODE) {
    ASSIGN_OR_RETURN(const PowerMode mode, CurrentPowerMode(system));
    return mode.id;
  }
  if (entry.kind() == Entry::KIND_SERVICE_WATCHDOGS) {
    ASSIGN_OR_RETURN(const CommandResult shown,
                     system.Run({"systemctl", "show", "--property=ServiceWatchdogs"}));
    std::string value;
    if (RE2::PartialMatch(shown.output, "ServiceWatchdogs=(yes|no)", &value)) return value;
    return absl::UnimplementedError("this systemd cannot turn them off, as 237 and later can");
  }
  const std::string& file = entry.shown_in().empty() ? entry.path() : entry.shown_in();
  if (const std::optional<std::string> value = system.Read(file)) return *value;
  return absl::NotFoundError("cannot read " + file);
}

absl::Status WriteValue(System& system, const Entry& entry, const std::string& value) {
  if (entry.kind() == Entry::KIND_DISPLAY_MANAGER) {
    return SetDisplayRunning(system, value == kDisplayRunning);
  }
  if (entry.kind() == Entry::KIND_POWER_MODE) return SetPowerMode(system, value);
  if (entry.kind() == Entry::KIND_SERVICE_WATCHDOGS) {
    // systemctl has this verb only since version 246.
    return system.RunChecked({"systemd-analyze", "service-watchdogs", value});
  }
  return system.Write(entry.path(), value);
}

absl::Status ExpectValue(const System& system, const Entry& entry, const std::string& wanted) {
  for (int attempt = 1;; ++attempt) {
    ASSIGN_OR_RETURN(const std::string value, ReadValue(system, entry));
    if (Matches(entry, value, wanted)) return absl::OkStatus();
    if (attempt == kReadAttempts) {
      return absl::FailedPreconditionError(absl::StrCat(
          entry.path().empty() ? "it" : entry.path(), " was set to ", wanted, ", yet is ", value));
    }
    system.Pause(kReadPause);
  }
}

}  // namespace jdbg::agent
