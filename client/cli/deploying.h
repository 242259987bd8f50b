#ifndef JDBG_CLIENT_CLI_DEPLOYING_H_
#define JDBG_CLIENT_CLI_DEPLOYING_H_

// From the command line to a build and a deploy.

#include <optional>
#include <string>

#include "client/build/builder.h"
#include "client/cli/context.h"

namespace jdbg::cli {

// What the paths on the command line mean: with none, the project here; with one .cu file, that.
// Nothing means that they are ready files. The flags are on top of the project's settings.
absl::StatusOr<std::optional<Project>> ProjectToBuild(const Context& context);

absl::StatusOr<Built> BuildAsAsked(const Context& context);

// Goes on from where it was if the link is lost.
absl::StatusOr<v1::DeployReport> DeployAsAsked(const Context& context);

// If `program` is a .cu file, builds and deploys it. Returns the name to run.
absl::StatusOr<std::string> DeployIfSource(const Context& context, AgentClient& agent,
                                           const std::string& program);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_CLI_DEPLOYING_H_
