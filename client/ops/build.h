#ifndef JDBG_CLIENT_OPS_BUILD_H_
#define JDBG_CLIENT_OPS_BUILD_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/environment.h"
#include "base/files.h"
#include "client/lib/build/builder.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/project/project.h"
#include "client/lib/target/agent_client.h"
#include "client/ops/workspace.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::ops {

absl::StatusOr<Built> Build(const Caller& caller, const v1::ProjectRequest& request);

// The parts of it that other operations share. `request` gives the flags of the build.

// What the request's paths mean: with none, the project here; with one .cu file, that. Nothing
// means that they are ready files. The flags are on top of the project's settings.
absl::StatusOr<std::optional<Project>> ProjectToBuild(const Workspace& workspace,
                                                      const v1::ProjectRequest& request);

// The project, with the flags on top of its settings.
Project WithFlags(const v1::ProjectRequest& request, Project project);

bool IsCudaFile(const Path& path);
// What builds this .cu file or Makefile alone.
Project LoneProject(const Workspace& workspace, const v1::ProjectRequest& request,
                    const Path& file);

absl::Status CheckBuildFlags(const v1::ProjectRequest& request);
// An error if any flag of a build was given. `reason` says why nothing is built.
absl::Status RefuseBuildFlags(const v1::ProjectRequest& request, const std::string& reason);

// The deploy has the project's name. Outside any project, that is "default". `variables` are those
// of a program that is about to run.
absl::StatusOr<DeployOptions> ChooseDeployOptions(const Workspace& workspace,
                                                  const v1::ProjectRequest& request,
                                                  const Environment& variables = {});

absl::StatusOr<Built> BuildFor(AgentClient& agent, const Workspace& workspace,
                               const Project& project, const DeployOptions& options);

}  // namespace jdbg::ops

#endif  // JDBG_CLIENT_OPS_BUILD_H_
