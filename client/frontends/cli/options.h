#ifndef JDBG_CLIENT_FRONTENDS_CLI_OPTIONS_H_
#define JDBG_CLIENT_FRONTENDS_CLI_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/lib/project/board_options.h"
#include "client/ops/launch.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"
#include "proto/fields.h"

namespace jdbg::cli {

// Flags that several commands have. They fill in the fields of a request.

using StringMap = google::protobuf::Map<std::string, std::string>;

inline constexpr const char* kProgramHelp =
    "A launch of jdbg.toml, a deployed name, a file on the host (sent if it changed; built if it "
    "is a .cu "
    "file), or :/a/path on the board";

// `set` is not called when neither form is given.
void AddChoiceFlag(CLI::App& app, const char* names, const std::function<void(bool)>& set,
                   const char* help);
void AddRepeatable(CLI::App& app, const char* name, const char* type, StringField& values,
                   const char* help);
void AddChoice(CLI::App& app, const char* name, const std::vector<std::string>& choices,
               std::string& value, const char* help);

void AddSourceRoots(CLI::App& app, StringField& roots);
void AddBuildOptions(CLI::App& app, std::string& profile, std::string& build_on);
// For the commands that build a whole project.
void AddProjectOptions(CLI::App& app, v1::BuildOptions& options);
void AddBoardOptions(CLI::App& app, StringMap& settings);
void AddEnvironmentOptions(CLI::App& app, StringField& setup, StringMap& environment);
void AddCatchOption(CLI::App& app, const std::function<void()>& catch_nan);
void AddGuardFlag(CLI::App& app, const std::function<void()>& guard);
// For a launch, and for a request to test.
template <typename Request>
void AddCheckOptions(CLI::App& app, Request& request) {
  AddGuardFlag(app, [&request] { request.set_guard(true); });
  AddCatchOption(app, [&request] { request.set_catch_nan(true); });
}
// The program's own arguments are not among them.
void AddLaunchOptions(CLI::App& app, v1::StartRequest::Launch& launch);

// For a request that starts something on the board.
template <typename Request>
void AddSessionOptions(CLI::App& app, Request& request) {
  AddBoardOptions(app, *request.mutable_board());
  AddSourceRoots(app, *request.mutable_source_roots());
  app.add_option_function<uint32_t>(
         "--grace", [&request](uint32_t seconds) { request.set_grace_seconds(seconds); },
         "How long the session waits after a lost link (default: 600 at a terminal, otherwise 30)")
      ->type_name("SECONDS");
}

void AllowSeveralTargets(CLI::App& app);

// What `run`, `check` and `test` share.
void AddReportOptions(CLI::App& app, v1::VerdictOptions& options, const char* timeout_help);
// Those, and what `run` and `test` share.
void AddVerdictOptions(CLI::App& app, v1::VerdictOptions& options, const char* timeout_help);
absl::Status CheckVerdictFlags(const v1::VerdictOptions& options);

// The project's settings of the board, with those of the flags on top.
absl::StatusOr<BoardOptions> ChooseBoardOptions(const ops::Workspace& workspace,
                                                const StringMap& settings);

// For a program that is to have a terminal like jdbg's own.
ops::Terminal OwnTerminal();

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_OPTIONS_H_
