#ifndef JDBG_CLIENT_FRONTENDS_CLI_ARGUMENTS_H_
#define JDBG_CLIENT_FRONTENDS_CLI_ARGUMENTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace jdbg::cli {

enum class Verb {
  kNone,
  kTargetAdd,
  kTargetList,
  kTargetRemove,
  kBuild,
  kSysroot,
  kDeploy,
  kDeploysList,
  kDeploysRemove,
  kDeploysPrune,
  kRun,
  kTest,
  kDebug,
  kPs,
  kAttach,
  kSessionList,
  kSessionResume,
  kSessionKill,
  kBoardStatus,
  kBoardWatch,
  kBoardHold,
  kBoardRestore,
  kDoctor,
  kExplain,
  kSymbolize,
  kDap,
  kServe,
  kGdbHelper,
  kSpareLink,
  kManPage,
  kComplete,
};

// The command line. Each verb reads the fields under its name.
struct Arguments {
  // kNone after --help or --version.
  Verb verb = Verb::kNone;
  std::string target;
  bool json = false;

  // target add and remove, ps, attach, session resume and kill: what it is about
  std::string name;

  // target add
  std::string destination;
  std::optional<std::string> via;
  uint32_t port = 0;
  std::string identity_file;
  std::string ssh_config;
  std::string agent_home;
  bool no_root = false;

  // target remove, board restore, deploy
  bool force = false;

  // build, deploy
  std::vector<std::string> paths;
  // Also run, test and debug. Empty leaves it to jdbg.toml.
  std::string profile;
  std::string build_on;

  // deploy
  std::optional<bool> strip;
  bool watch = false;

  // deploys remove
  std::vector<std::string> deploys;
  bool with_data = false;

  // run, debug
  std::string program;
  std::vector<std::string> variables;
  std::string folder;
  std::vector<std::string> setup;
  // An editor may forbid it. A build that is out of date then gets a warning.
  bool may_rebuild = true;

  // run, debug, board hold
  std::vector<std::string> program_arguments;
  std::optional<uint32_t> grace_seconds;
  // Also doctor. By their keys in jdbg.toml.
  std::map<std::string, std::string> board_options;

  // run, test
  std::optional<double> timeout_seconds;
  std::string dump = "small";
  std::string sanitizer;
  uint32_t repeat = 1;
  std::string junit;
  std::string results;
  std::vector<std::string> fetch;

  // run
  std::optional<bool> terminal;
  std::string bundle;
  // For `jdbg test`: its folder, and the number of a test.
  std::string suite;
  uint32_t suite_test = 0;

  // test
  uint32_t jobs = 1;
  // CTest's options.
  std::vector<std::string> selection;

  // ps
  bool only_gpu = false;

  // attach. Empty asks.
  std::string service_watchdog;

  // debug
  std::string core;
  std::string child;
  std::string debugger_on;
  // Also attach and session resume
  std::vector<std::string> commands;
  bool batch = false;
  std::string debugger;
  // Also run, explain and symbolize
  std::vector<std::string> source_roots;

  // explain, symbolize
  std::string file;
  std::vector<std::string> places;
  uint32_t sm = 0;

  // board watch
  double interval_seconds = 1;
  // Zero for no end.
  uint64_t count = 0;

  // doctor
  bool fix = false;
  bool yes = false;
  std::string report;

  // serve
  std::string socket;
  bool ends_with_input = false;
};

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

// All that --help would show, of `jdbg` and each command below it.
CommandHelp DescribeCommands();

// Prints the help or the version itself, if asked to.
absl::StatusOr<Arguments> ParseArguments(std::vector<std::string> words);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_ARGUMENTS_H_
