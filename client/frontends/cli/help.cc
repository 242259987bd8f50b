#include "client/frontends/cli/help.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace jdbg::cli {
namespace {

OptionHelp HelpOfOption(const CLI::Option& option) {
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

class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool /*is_positional*/) const override {
    const OptionHelp help = HelpOfOption(*option);
    return absl::StrCat(absl::StrJoin(help.flags, ", "),
                        help.flags.empty() || help.value.empty() ? "" : " ", help.value);
  }
  std::string make_option_opts(const CLI::Option* /*option*/) const override { return ""; }
};

}  // namespace

CommandHelp HelpOf(const CLI::App& app) {
  CommandHelp help{
      .name = app.get_name(), .job = app.get_description(), .remark = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_group().empty()) help.options.push_back(HelpOfOption(*option));
  }
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    if (!command->get_group().empty()) help.commands.push_back(HelpOf(*command));
  }
  return help;
}

std::shared_ptr<CLI::Formatter> MakePlainFormatter() { return std::make_shared<PlainFormatter>(); }

}  // namespace jdbg::cli
