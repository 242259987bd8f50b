#include "client/frontends/cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/frontends/cli/command_line.h"

namespace jdbg::cli {
namespace {

// "jdbg target add", as far as the words were understood.
std::string CommandName(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + CommandName(*chosen.front());
}

// Nothing if the parser's own message will do.
std::optional<std::string> FindStrayWord(const CLI::App& app) {
  const std::vector<std::string> strays = app.remaining();
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (strays.empty() && !chosen.empty()) return FindStrayWord(*chosen.front());
  if (!strays.empty() && strays.front().starts_with('-')) {
    return "there is no option " + strays.front();
  }
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    if (!command->get_group().empty()) commands.push_back(command->get_name());
  }
  if (commands.empty() && (strays.empty() || app.get_allow_extras())) return std::nullopt;
  if (commands.empty()) return "'" + strays.front() + "' is not expected";
  return absl::StrCat(
      strays.empty() ? "a command must follow" : "there is no command '" + strays.front() + "'",
      "\nGive one of: ", absl::StrJoin(commands, ", "), ".");
}

// A flag that would be ignored. Empty if there is none.
std::string FindIdleFlag(const Arguments& given) {
  if (!given.sanitizer.empty() && given.dump == "full")
    return "--dump full has no effect with --sanitize, which takes no dump";
  if (!given.bundle.empty() && given.dump == "off" && given.sanitizer.empty())
    return "--bundle has no effect with --dump off";
  if (given.core.empty()) return "";
  const bool starts_nothing = given.program.empty();
  for (const auto& [flag, is_idle] :
       {std::pair{"--child", !given.child.empty()},
        {"--debugger-on host", given.debugger_on == "host"},
        {"a setting of the board", !given.board_options.empty()},
        {"--profile", starts_nothing && !given.profile.empty()},
        {"--build-on", starts_nothing && !given.build_on.empty()},
        {"--env", starts_nothing && !given.variables.empty()},
        {"an argument after --", starts_nothing && !given.program_arguments.empty()}}) {
    if (is_idle) return absl::StrCat(flag, " has no effect with --core");
  }
  return "";
}

// --target and --json may come before the command, which may have no use for them.
std::string FindIdleCommonFlag(const CLI::App& app, Verb verb) {
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  for (const std::string flag : {"--json", "--target"}) {
    // The list marks the chosen target.
    if (app.count(flag) == 0 || (flag == "--target" && verb == Verb::kTargetList)) continue;
    if (command->get_option_no_throw(flag) == nullptr)
      return flag + " has no effect on this command";
  }
  return "";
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
  return FindIdleFlag(given);
}

OptionHelp HelpOf(const CLI::Option& option) {
  OptionHelp help{.help = option.get_description()};
  for (const std::string& name : option.get_snames()) help.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.flags.push_back("--" + name);
  if (option.get_positional()) {
    help.value = option.get_name();
  } else if (option.get_items_expected_max() > 0) {
    help.value = option.get_type_name().substr(0, option.get_type_name().find(':'));
  }
  return help;
}

// Shows an option as the man page does, without the parser's types and defaults.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool /*is_positional*/) const override {
    const OptionHelp help = HelpOf(*option);
    return absl::StrCat(absl::StrJoin(help.flags, ", "),
                        help.flags.empty() || help.value.empty() ? "" : " ", help.value);
  }
  std::string make_option_opts(const CLI::Option* /*option*/) const override { return ""; }
};

CommandHelp HelpOf(const CLI::App& app) {
  CommandHelp help{
      .name = app.get_name(), .job = app.get_description(), .remark = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_group().empty()) help.options.push_back(HelpOf(*option));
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
  app.formatter(std::make_shared<PlainFormatter>());
  DefineCommandLine(app, out);

  // What follows -- is never read as an option or a verb.
  const auto separator = std::find(words.begin(), words.end(), "--");
  if (separator != words.end()) out.program_arguments.assign(separator + 1, words.end());
  words.erase(separator, words.end());
  if (words.empty() || words.front() == "help") {
    std::erase(words, "help");
    words.emplace_back("--help");
  }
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
  } catch (const CLI::ExtrasError& error) {
    return refuse(FindStrayWord(app).value_or(error.what()));
  } catch (const CLI::RequiredError& error) {
    return refuse(FindStrayWord(app).value_or(error.what()));
  } catch (const CLI::ParseError& error) {
    return refuse(error.what());
  }

  // As a cross-compiling emulator, `jdbg run --` is given the program and its arguments together.
  if (out.verb == Verb::kRun && out.program.empty() && !out.program_arguments.empty()) {
    out.program = out.program_arguments.front();
    out.program_arguments.erase(out.program_arguments.begin());
  }
  for (const std::string& problem : {FindMisuse(out), FindIdleCommonFlag(app, out.verb)}) {
    if (!problem.empty()) return refuse(problem);
  }
  if (out.verb == Verb::kDeploy) {
    out.paths.insert(out.paths.end(), out.program_arguments.begin(), out.program_arguments.end());
  }
  return out;
}

}  // namespace jdbg::cli
