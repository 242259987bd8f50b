#include "client/frontends/cli/options.h"

#include <CLI/CLI.hpp>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/environment.h"
#include "base/status.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/project/project.h"

namespace jdbg::cli {

void AddChoiceFlag(CLI::App& app, const char* names, const std::function<void(bool)>& set,
                   const char* help) {
  app.add_flag_function(
      names, [set](int64_t votes) { set(votes > 0); }, help);
}

// One value each time, so that what follows is not swallowed and brackets stay text.
void AddRepeatable(CLI::App& app, const char* name, const char* type, StringField& values,
                   const char* help) {
  app.add_option_function<std::vector<std::string>>(
         name, [&values](const std::vector<std::string>& given) { values = ToField(given); }, help)
      ->allow_extra_args(false)
      ->type_name(type);
}

void AddChoice(CLI::App& app, const char* name, const std::vector<std::string>& choices,
               std::string& value, const char* help) {
  app.add_option(name, value, help)
      ->type_name(absl::StrJoin(choices, "|"))
      ->check(CLI::IsMember(choices).description(""));
}

void AddSourceRoots(CLI::App& app, StringField& roots) {
  AddRepeatable(app, "--source-root", "DIR", roots,
                "Also look in this folder for source files and unstripped builds");
}

void AddBuildOptions(CLI::App& app, std::string& profile, std::string& build_on) {
  AddChoice(app, "--profile", {kProfiles.begin(), kProfiles.end()}, profile,
            "debug stops anywhere; lineinfo is optimised, and faults have lines (default: debug)");
  AddChoice(app, "--build-on", {"host", "board"}, build_on,
            "Where to build (default: host, if it has the compilers)");
}

void AddProjectOptions(CLI::App& app, v1::BuildOptions& options) {
  app.add_option("--preset", *options.mutable_preset(), "Configure with this CMake preset")
      ->type_name("NAME");
  AddRepeatable(app, "-D", "NAME=VALUE", *options.mutable_defines(),
                "Set a variable of CMake or make");
  AddRepeatable(app, "--only", "TARGET", *options.mutable_only(),
                "Build this target of CMake or make, and no other");
  AddChoiceFlag(
      app, "--keep-flags,!--no-keep-flags",
      [&options](bool keeps) { options.set_keep_flags(keeps); },
      "Let the project's compiler flags win over the profile");
  app.add_flag_callback(
      "--clean", [&options] { options.set_clean(true); }, "Build everything again");
  app.add_flag_callback(
      "--show-commands", [&options] { options.set_show_commands(true); },
      "Print the build's commands");
}

void AddBoardOptions(CLI::App& app, StringMap& settings) {
  constexpr const char* kGroup = "The board, for as long as you hold it";
  const auto add = [&](const std::string& key, const char* values, const char* help) {
    const auto store = [&settings, key](const std::string& text) { settings[key] = text; };
    app.add_option_function<std::string>("--" + absl::StrReplaceAll(key, {{"_", "-"}}), store, help)
        ->type_name(values)
        ->group(kGroup);
  };
  add("display", "auto|stop|keep", "The display manager; auto stops it where debugging needs that");
  add("clocks", "pin|keep|LIST", "Pin all clocks at their highest, or some of cpu,gpu,memory");
  add("power_mode", "NAME|keep", "An nvpmodel mode, such as MAXN");
  add("watchdog", "auto|off|keep",
      "The GPU's timeouts; auto turns them off where debugging needs that");
  add("rail_gating", "off|keep", "Whether an idle GPU loses its power");
  app.add_flag_function(
         "--software-preemption,!--no-software-preemption",
         [&settings](int64_t votes) {
           settings["software_preemption"] = votes > 0 ? "true" : "false";
         },
         "Let cuda-gdb share a TX1's or Nano's GPU with the desktop")
      ->group(kGroup);
  add("wait", "SECONDS", "The longest wait for a board that others hold (default: no limit)");
}

void AddEnvironmentOptions(CLI::App& app, StringField& setup, StringMap& environment) {
  AddRepeatable(app, "--setup", "SCRIPT", setup,
                "Source this script on the board first, as in /opt/ros/humble/setup.bash");
  const auto store = [&environment](const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
      const size_t sign = assignment.find('=');
      if (sign == std::string::npos || !IsVariableName(assignment.substr(0, sign)))
        throw CLI::ValidationError(
            "--env " + assignment +
            " is not NAME=VALUE\nA name has letters, digits and underscores.");
      environment[assignment.substr(0, sign)] = assignment.substr(sign + 1);
    }
  };
  app.add_option_function<std::vector<std::string>>("--env", store,
                                                    "Set a variable for the program")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
}

void AddGuardFlag(CLI::App& app, const std::function<void()>& guard) {
  app.add_flag_callback("--guard", guard,
                        "Catch a kernel's overrun or use after free, at full speed");
}

void AddCatchOption(CLI::App& app, const std::function<void()>& catch_nan) {
  app.add_option_function<std::string>(
         "--catch", [catch_nan](const std::string&) { catch_nan(); },
         "Stop at the first launch that writes a NaN or Inf")
      ->type_name("nan")
      ->check(CLI::IsMember({"nan"}).description(""));
}

void AddLaunchOptions(CLI::App& app, v1::StartRequest::Launch& launch) {
  launch.set_deploy_only_if_outdated(true);
  app.add_option("PROGRAM", *launch.mutable_program(), kProgramHelp);
  AddBuildOptions(app, *launch.mutable_profile(), *launch.mutable_build_on());
  AddEnvironmentOptions(app, *launch.mutable_setup(), *launch.mutable_environment());
  app.add_option("--python", *launch.mutable_python(),
                 "Run PROGRAM with this interpreter or virtual environment of the board")
      ->type_name("PATH");
  app.add_option("--cwd", *launch.mutable_folder(),
                 "The working folder on the board (default: the deploy's folder)")
      ->type_name("DIR");
}

void AllowSeveralTargets(CLI::App& app) {
  app.get_option("--target")
      ->description("The boards: repeat it, or list them with commas")
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(',');
}

void AddReportOptions(CLI::App& app, v1::VerdictOptions& options, const char* timeout_help) {
  app.add_option_function<double>(
         "--timeout", [&options](double seconds) { options.set_timeout_seconds(seconds); },
         timeout_help)
      ->type_name("SECONDS");
  AddRepeatable(app, "--sanitizer-option", "OPTION", *options.mutable_sanitizer_options(),
                "Pass this to the sanitizer, as in --sanitizer-option=--leak-check=full");
  app.add_option("--junit", *options.mutable_junit(), "Write the verdicts as JUnit XML")
      ->type_name("FILE");
  app.add_option("--results", *options.mutable_results(),
                 "Where the reports and fetched files go (default: jdbg-results)")
      ->type_name("DIR");
  AddRepeatable(
      app, "--fetch", "GLOB", *options.mutable_fetch(),
      "Copy these files to the host, from the program's folder or the tests' build folder");
}

void AddVerdictOptions(CLI::App& app, v1::VerdictOptions& options, const char* timeout_help) {
  AddChoice(app, "--dump", {"small", "full", "off"}, *options.mutable_dump(),
            "The GPU dump of a fault: full includes the GPU's memory; off disables dumps and the "
            "recorder");
  AddChoice(app, "--sanitize", {"memcheck", "racecheck", "initcheck", "synccheck"},
            *options.mutable_sanitize(),
            "Run under this tool of compute-sanitizer; a finding is exit code 123");
  app.add_option_function<uint32_t>(
         "--repeat", [&options](uint32_t runs) { options.set_repeat(runs); },
         "Run this many times, or until the first failure")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  AddReportOptions(app, options, timeout_help);
}

absl::Status CheckVerdictFlags(const v1::VerdictOptions& options) {
  if (options.has_timeout_seconds() && !(options.timeout_seconds() > 0))
    return Misuse("--timeout must be above zero");
  if (!options.sanitize().empty() && options.dump() == "full")
    return Misuse("--dump full has no effect with --sanitize, which takes no dump");
  return absl::OkStatus();
}

absl::StatusOr<BoardOptions> ChooseBoardOptions(const ops::Workspace& workspace,
                                                const StringMap& settings) {
  ASSIGN_OR_RETURN(const ops::LaunchChoice choice, ops::ChooseLaunch(workspace, {}, settings));
  return choice.settings.board;
}

ops::Terminal OwnTerminal() { return {CurrentTerminalSize(), GetEnv("TERM")}; }

}  // namespace jdbg::cli
