#include "client/lib/project/board_options.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace jdbg {
namespace {

constexpr std::array kKeys = {"display",     "clocks", "power_mode",         "watchdog",
                              "rail_gating", "wait",   "software_preemption"};

absl::Status Refuse(const std::string& key, const std::string& text, absl::string_view choices) {
  return absl::InvalidArgumentError(absl::StrCat(
      "'", Printable(text), "' is not a valid value for ", key, "\nGive ", choices, "."));
}

absl::Status SetOrAuto(const std::string& key, const std::string& text, const char* change,
                       std::optional<bool>& value) {
  if (text != "auto" && text != change && text != "keep") {
    return Refuse(key, text, absl::StrCat("auto, ", change, " or keep"));
  }
  value = text == "auto" ? std::nullopt : std::optional(text == change);
  return absl::OkStatus();
}

absl::Status SetClocks(const std::string& text, BoardOptions& options) {
  std::set<std::string> names;
  if (text == "pin") {
    names = {"cpu", "gpu", "memory"};
  } else if (text != "keep") {
    for (absl::string_view name : absl::StrSplit(text, ',')) {
      names.emplace(absl::StripAsciiWhitespace(name));
    }
  }
  options.pin_cpu = names.erase("cpu") > 0;
  options.pin_gpu = names.erase("gpu") > 0;
  options.pin_memory = names.erase("memory") > 0;
  if (names.empty()) return absl::OkStatus();
  return Refuse("clocks", text, "pin, keep, or those to pin out of cpu,gpu,memory");
}

}  // namespace

absl::Status BoardOptions::CheckKey(const std::string& key) {
  if (std::find(kKeys.begin(), kKeys.end(), key) != kKeys.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown key '", key, "'\nThe keys of [board] are ", absl::StrJoin(kKeys, ", "), "."));
}

absl::Status BoardOptions::Set(const std::string& key, const std::string& text) {
  if (key == "display") return SetOrAuto(key, text, "stop", stop_display);
  if (key == "watchdog") return SetOrAuto(key, text, "off", disable_watchdog);
  if (key == "clocks") return SetClocks(text, *this);
  if (key == "power_mode") {
    if (text.empty() || Printable(text) != text) return Refuse(key, text, "a mode's name, or keep");
    power_mode = text == "keep" ? "" : text;
  } else if (key == "rail_gating") {
    if (text != "off" && text != "keep") return Refuse(key, text, "off or keep");
    disable_rail_gating = text == "off";
  } else if (key == "software_preemption") {
    software_preemption = text == "true";
  } else if (key == "wait" && !absl::SimpleAtoi(text, &wait_seconds.emplace())) {
    return Refuse(key, text, "a whole number of seconds");
  }
  return CheckKey(key);
}

}  // namespace jdbg
