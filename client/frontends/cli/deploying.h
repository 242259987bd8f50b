#ifndef JDBG_CLIENT_FRONTENDS_CLI_DEPLOYING_H_
#define JDBG_CLIENT_FRONTENDS_CLI_DEPLOYING_H_

// From the command line to a build and a deploy.

#include <optional>
#include <string>

#include "client/frontends/cli/context.h"
#include "client/lib/build/builder.h"

namespace jdbg::cli {

// What the paths on the command line mean: with none, the project here; with one .cu file, that.
// Nothing means that they are ready files. The flags are on top of the project's settings.
absl::StatusOr<std::optional<Project>> ProjectToBuild(const Context& context);

absl::StatusOr<Built> BuildAsAsked(const Context& context);

// Goes on from where it was if the link is lost.
absl::StatusOr<v1::DeployReport> DeployAsAsked(const Context& context);

bool IsCudaFile(const Path& path);

// What builds this .cu file alone.
Project LoneProject(const Context& context, const Path& file);

// For a run that is about to start.
absl::StatusOr<v1::DeployReport> BuildAndDeploy(const Context& context, AgentClient& agent,
                                                const Project& project, DeployOptions options);

// An error if --profile or --build-on was given. `reason` says why nothing is built.
absl::Status RefuseBuildFlags(const Context& context, const std::string& reason);

}  // namespace jdbg::cli

#endif  // JDBG_CLIENT_FRONTENDS_CLI_DEPLOYING_H_
