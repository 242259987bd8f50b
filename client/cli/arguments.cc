#include "client/cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/command_line.h"

namespace jdbg::cli {
namespace {

// "jdbg target add", as far as the words were understood.
std::string CommandName(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + CommandName(*chosen.front());
}

// What is wrong with words that each were understood. Empty if nothing is.
std::string FindMisuse(const Arguments& given) {
  if (given.verb == Verb::kNone) return "no command was given";
  if (given.verb == Verb::kDeploy) {
    for (const std::string& path : given.paths) {
      if (absl::StartsWith(path, "-")) return "there is no option " + path;
    }
  } else if (given.verb != Verb::kRun && given.verb != Verb::kDebug &&
             given.verb != Verb::kBoardHold && given.verb != Verb::kComplete &&
             !given.program_arguments.empty()) {
    return "this command takes nothing after --";
  }
  if (given.verb == Verb::kBoardHold && !given.program_arguments.empty() &&
      (given.grace_seconds || given.json)) {
    return "--for and --json are for a hold without a command";
  }
  if (given.verb == Verb::kRun && given.program.empty() && given.suite_test == 0) {
    return "PROGRAM is required";
  }
  if (given.verb == Verb::kDebug && given.program.empty() && given.core.empty()) {
    return "give a PROGRAM, or --core FILE";
  }
  if (given.via && given.destination.empty() &&
      (given.port != 0 || !given.identity_file.empty() || !given.ssh_config.empty())) {
    return "with --via, ssh's options need an ADDRESS";
  }
  if (given.timeout_seconds && !(*given.timeout_seconds > 0)) return "--timeout must be above zero";
  return "";
}

CommandHelp HelpOf(const CLI::App& app) {
  CommandHelp help{
      .name = app.get_name(), .job = app.get_description(), .remark = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    OptionHelp& added = help.options.emplace_back(OptionHelp{.help = option->get_description()});
    for (const std::string& name : option->get_snames()) added.flags.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) added.flags.push_back("--" + name);
    if (option->get_positional()) {
      added.value = option->get_name();
    } else if (option->get_items_expected_max() > 0) {
      added.value = option->get_type_name().substr(0, option->get_type_name().find(':'));
    }
  }
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    if (!command->get_group().empty()) help.commands.push_back(HelpOf(*command));
  }
  return help;
}

}  // namespace

CommandHelp DescribeCommands() {
  Arguments unused;
  CLI::App app;
  DefineCommandLine(app, unused);
  return HelpOf(app);
}

absl::StatusOr<Arguments> ParseArguments(std::vector<std::string> words) {
  Arguments out;
  CLI::App app;
  DefineCommandLine(app, out);

  // What follows -- is never read as an option or a verb.
  const auto separator = std::find(words.begin(), words.end(), "--");
  if (separator != words.end()) out.program_arguments.assign(separator + 1, words.end());
  words.erase(separator, words.end());
  if (words.empty()) words.emplace_back("--help");
  std::reverse(words.begin(), words.end());
  const auto refuse = [&](absl::string_view problem) {
    const std::string command = CommandName(app);
    const bool starts_program = command == "jdbg run" || command == "jdbg debug";
    return absl::InvalidArgumentError(
        absl::StrCat(problem, "\nSee `", command, " --help`.",
                     starts_program ? " The program's own arguments follow --." : ""));
  };
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Arguments();
  } catch (const CLI::ParseError& error) {
    return refuse(error.what());
  }

  // As a cross-compiling emulator, `jdbg run --` is given the program and its arguments together.
  if (out.verb == Verb::kRun && out.program.empty() && !out.program_arguments.empty()) {
    out.program = out.program_arguments.front();
    out.program_arguments.erase(out.program_arguments.begin());
  }
  if (const std::string problem = FindMisuse(out); !problem.empty()) return refuse(problem);
  if (out.verb == Verb::kDeploy) {
    out.paths.insert(out.paths.end(), out.program_arguments.begin(), out.program_arguments.end());
  }
  return out;
}

}  // namespace jdbg::cli
