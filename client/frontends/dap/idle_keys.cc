#include "client/frontends/dap/idle_keys.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "re2/re2.h"

namespace jdbg::dap {
namespace {

std::string AdviceOnKey(const std::string& key, const std::set<std::string>& read) {
  constexpr const char* kDebugger =
      R"( It names a debugger of this machine. "debugger" names the board's.)";
  constexpr const char* kServer =
      R"( jdbg reaches the board by itself. "target" takes a name from `jdbg target list`.)";
  static const auto* const kAdvice = new std::map<std::string, const char*>{
      {"debuggerPath", kDebugger},
      {"miDebuggerPath", kDebugger},
      {"miDebuggerServerAddress", kServer},
      {"pipeTransport", kServer},
      {"target", kServer},
      {"sysroot", " jdbg fetches the board's libraries by itself."},
      {"additionalSOLibSearchPath", " jdbg fetches the board's libraries by itself."},
      {"externalConsole", " The program's input and output are in the debug console."},
      {"logFile", " Set JDBG_LOG=FILE for a log."},
      {"logging", " Set JDBG_LOG=FILE for a log."},
      {"postRemoteConnectCommands", R"( Use "initCommands".)"},
      {"customLaunchSetupCommands", R"( Use "initCommands".)"}};
  if (const auto known = kAdvice->find(key); known != kAdvice->end()) return known->second;
  const std::string nearest = NearestWord(key, {read.begin(), read.end()});
  return nearest.empty() ? "" : absl::StrCat(" Did you mean \"", nearest, "\"?");
}

}  // namespace

std::vector<std::string> DescribeIdleKeys(const Json& configuration,
                                          const std::set<std::string>& read) {
  static const LazyRE2 kEditorsOwn = {
      "__.*|type|request|name|preLaunchTask|postDebugTask|internalConsoleOptions|presentation|"
      "debugServer|serverReadyAction|suppressMultipleSessionWarning|linux|osx|windows"};
  std::vector<std::string> warnings;
  for (const auto& [key, value] : configuration.items()) {
    // As templates have them.
    const bool says_nothing = value.empty() || value == false || value == nlohmann::json("") ||
                              (key == "MIMode" && value == "gdb");
    if (read.contains(key) || says_nothing || RE2::FullMatch(key, *kEditorsOwn)) continue;
    warnings.push_back(Printable(absl::StrCat(
        "\"", key, "\" in the launch configuration has no effect here.", AdviceOnKey(key, read))));
  }
  return warnings;
}

}  // namespace jdbg::dap
