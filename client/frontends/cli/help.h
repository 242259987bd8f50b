#ifndef JDBG_CLIENT_FRONTENDS_CLI_HELP_H_
#define JDBG_CLIENT_FRONTENDS_CLI_HELP_H_

#include <CLI/CLI.hpp>
#include <memory>
#include <string>
#include <vector>

namespace jdbg::cli {

struct OptionHelp {
  // None for a positional one.
  std::vector<std::string> flags;
  // "FILE", "auto|stop|keep". Empty if it takes none.
  std::string value;
  std::string help;
};

struct CommandHelp {
  std::string name;
  std::string job;
  std::string remark;
  std::vector<OptionHelp> options;
  std::vector<CommandHelp> commands;
};

// All that --help would show, of the command and each one below it.
CommandHelp HelpOf(const CLI::App& app);

// Shows an option as the man page does, without the parser's types and defaults.
std::shared_ptr<CLI::Formatter> MakePlainFormatter();

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_HELP_H_
