#ifndef JDBG_CLIENT_FRONTENDS_CLI_COMMAND_LINE_H_
#define JDBG_CLIENT_FRONTENDS_CLI_COMMAND_LINE_H_

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/frontends/terminal/messages.h"
#include "client/lib/job/job.h"
#include "client/ops/workspace.h"

namespace jdbg::cli {

// What all commands are given, beside their own flags.
struct Invocation {
  ops::Caller caller() const { return {.target = target, .job = job}; }
  absl::StatusOr<ops::Workspace> OpenWorkspace(
      const std::vector<std::string>& source_roots = {}) const {
    return ops::Workspace::Open(caller(), "", source_roots);
  }
  // With --json, prints `report` and returns true.
  bool PrintJson(const google::protobuf::Message& report) const;

  std::string target;
  bool json = false;
  bool is_verbose = false;
  // What follows --. It is never read as an option or a command.
  std::vector<std::string> trailing;
  Job job{TerminalReporter()};
};

// jdbg's commands. Each file of commands adds its own, with their flags and what they do.
class CommandLine {
 public:
  // The common flags that a command has a use for.
  enum Takes : unsigned { kTarget = 1, kJson = 2, kTrailing = 4 };

  // Returns the code to exit with.
  using Action = std::function<absl::StatusOr<int>(const Invocation&)>;
  using PlainAction = std::function<absl::Status(const Invocation&)>;

  CommandLine();

  CLI::App& root() { return root_; }
  CLI::App& AddGroup(const char* name, const char* help);
  CLI::App& Add(CLI::App& parent, const char* name, const char* help, unsigned takes,
                Action action);
  // For one that exits with zero unless it fails.
  CLI::App& AddPlain(CLI::App& parent, const char* name, const char* help, unsigned takes,
                     PlainAction action);

  // For a command's flags, which the parser fills in. They last as long as this.
  template <typename Flags>
  Flags& NewFlags() {
    const auto flags = std::make_shared<Flags>();
    flags_.push_back(flags);
    return *flags;
  }

  // Prints the help or the version itself, if asked to.
  absl::StatusOr<int> Run(const std::vector<std::string>& words);

 private:
  struct Chosen {
    unsigned takes = 0;
    Action action;
  };

  void AddCommonFlags(CLI::App& app, unsigned takes);
  // Returns false if there is nothing more to do.
  absl::StatusOr<bool> Parse(std::vector<std::string> words);
  absl::Status Refuse(absl::string_view problem) const;

  CLI::App root_;
  Invocation invocation_;
  std::optional<Chosen> chosen_;
  std::vector<std::shared_ptr<void>> flags_;
};

// For flags that each were understood, and do not go together. The message gets a pointer to
// --help.
absl::Status Misuse(absl::string_view problem);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_COMMAND_LINE_H_
