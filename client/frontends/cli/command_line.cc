#include "client/frontends/cli/command_line.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/status.h"
#include "base/version.h"
#include "client/frontends/cli/help.h"
#include "client/frontends/terminal/signal_watcher.h"
#include "proto/json.h"

namespace jdbg::cli {
namespace {

constexpr absl::string_view kMisuseMark = "jdbg/misuse";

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

// Without the program's arguments and variables. The debugger's commands are logged as they run.
void LogCommandLine(std::vector<std::string> words) {
  HideFromLog(words);
  words.erase(std::ranges::find(words, "--"), words.end());
  bool is_private = false;
  for (std::string& word : words) {
    if (std::exchange(is_private, word == "--env" || word == "--ex")) word = "...";
    if (word.starts_with("--env=") || word.starts_with("--ex="))
      word = word.substr(0, word.find('=')) + "=...";
  }
  Log(kLogMessage, absl::StrCat("jdbg ", Version(), ": ", ShellJoin(words)));
}

// So that a shell that runs jdbg in a loop stops too.
void DieOf(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
}

absl::Status StartLog(bool is_verbose) {
  if (is_verbose) LogToDescriptor(STDERR_FILENO);
  if (GetEnv("JDBG_LOG").empty()) return absl::OkStatus();
  // jdbg's own subprocesses add to it, from other folders.
  const Path file = std::filesystem::absolute(GetEnv("JDBG_LOG"));
  setenv("JDBG_LOG", file.c_str(), 1);
  return WithNextStep(LogToFile(file), "Give JDBG_LOG a file that you can write.");
}

}  // namespace

bool Invocation::PrintJson(const google::protobuf::Message& report) const {
  if (json) std::cout << ToJson(report, JsonStyle::kReport).value_or("");
  return json;
}

absl::Status Misuse(absl::string_view problem) {
  absl::Status status = absl::InvalidArgumentError(problem);
  status.SetPayload(kMisuseMark, absl::Cord());
  return status;
}

CommandLine::CommandLine() {
  root_.formatter(MakePlainFormatter());
  root_.name("jdbg")->description("Build, deploy and debug CUDA programs on an NVIDIA Jetson.");
  root_.set_version_flag("--version", std::string("jdbg ") + Version());
  root_.require_subcommand(0, 1);
  AddCommonFlags(root_, kTarget | kJson);
}

void CommandLine::AddCommonFlags(CLI::App& app, unsigned takes) {
  if ((takes & kTarget) != 0) {
    app.add_option("-t,--target", invocation_.target,
                   "The board (default: $JDBG_TARGET, then jdbg.toml, then the only one added)")
        ->type_name("NAME");
  }
  if ((takes & kJson) != 0) app.add_flag("--json", invocation_.json, "Print the result as JSON");
  app.add_flag("-v,--verbose", invocation_.is_verbose,
               "Log subprocesses, calls and MI to standard error; JDBG_LOG=FILE logs to a file");
}

CLI::App& CommandLine::AddGroup(const char* name, const char* help) {
  return *root_.add_subcommand(name, help)->require_subcommand(1);
}

CLI::App& CommandLine::Add(CLI::App& parent, const char* name, const char* help, unsigned takes,
                           Action action) {
  CLI::App& command = *parent.add_subcommand(name, help);
  command.callback([this, chosen = Chosen{takes, std::move(action)}] { chosen_ = chosen; });
  AddCommonFlags(command, takes);
  return command;
}

CLI::App& CommandLine::AddPlain(CLI::App& parent, const char* name, const char* help,
                                unsigned takes, PlainAction action) {
  return Add(parent, name, help, takes,
             [action = std::move(action)](const Invocation& invocation) -> absl::StatusOr<int> {
               RETURN_IF_ERROR(action(invocation));
               if (!std::cout.flush()) return ErrnoError("write the result");
               return 0;
             });
}

absl::Status CommandLine::Refuse(absl::string_view problem) const {
  const std::string command = CommandName(root_);
  const bool starts_program = command == "jdbg run" || command == "jdbg debug";
  return absl::InvalidArgumentError(
      absl::StrCat(problem, "\nSee `", command, " --help`.",
                   starts_program ? " The program's own arguments follow --." : ""));
}

absl::StatusOr<bool> CommandLine::Parse(std::vector<std::string> words) {
  const auto separator = std::find(words.begin(), words.end(), "--");
  if (separator != words.end()) invocation_.trailing.assign(separator + 1, words.end());
  words.erase(separator, words.end());
  if (words.empty() || words.front() == "help") {
    std::erase(words, "help");
    words.emplace_back("--help");
  }
  std::reverse(words.begin(), words.end());
  try {
    root_.parse(words);
  } catch (const CLI::Success& request) {
    root_.exit(request);
    return false;
  } catch (const CLI::ExtrasError& error) {
    return Refuse(FindStrayWord(root_).value_or(error.what()));
  } catch (const CLI::RequiredError& error) {
    return Refuse(FindStrayWord(root_).value_or(error.what()));
  } catch (const CLI::ParseError& error) {
    return Refuse(error.what());
  }
  if (!chosen_) return Refuse("no command was given");
  if (!invocation_.trailing.empty() && (chosen_->takes & kTrailing) == 0)
    return Refuse("this command takes nothing after --");
  // These may come before the command, which may have no use for them.
  for (const auto& [flag, takes] : {std::pair{"--json", kJson}, {"--target", kTarget}}) {
    if (root_.count(flag) > 0 && (chosen_->takes & takes) == 0)
      return Refuse(absl::StrCat(flag, " has no effect on this command"));
  }
  return true;
}

absl::StatusOr<int> CommandLine::Run(const std::vector<std::string>& words) {
  // Last, or each command would inherit it.
  root_.footer(
      "To begin: jdbg target add orin USER@HOST; then, in a project, jdbg deploy && jdbg debug "
      "PROGRAM.\nEach command has its own --help.");
  ASSIGN_OR_RETURN(const bool has_command, Parse(words));
  if (!has_command) return 0;
  RETURN_IF_ERROR(StartLog(invocation_.is_verbose));
  LogCommandLine(words);

  // Unless the command has its own use for a signal, its tools are ended before jdbg dies of it.
  const SignalWatcher signals({SIGINT, SIGTERM, SIGHUP}, [this](int signal) {
    invocation_.job.Cancel(signal);
    DieOf(signal);
  });
  absl::StatusOr<int> code = chosen_->action(invocation_);
  if (!code.ok() && invocation_.job.is_cancelled())
    DieOf(invocation_.job.cancelled_exit_code() - 128);
  if (code.status().GetPayload(kMisuseMark)) return Refuse(code.status().message());
  return code;
}

}  // namespace jdbg::cli
