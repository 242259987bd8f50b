#include "client/lib/build/command_rebuild.h"

#include "absl/strings/match.h"

namespace jdbg {

CommandRebuild::CommandRebuild(const Project& project, Path record, std::string settings)
    : builds_in_project_(project.is_opaque() &&
                         !absl::StrContains(project.build.command, "JDBG_BUILD_FOLDER")),
      cleans_(project.build.cleans),
      record_(std::move(record)),
      settings_(std::move(settings)) {}

absl::Status CommandRebuild::Begin(Environment& environment) const {
  if (!builds_in_project_ || (!cleans_ && ReadFile(record_).value_or(settings_) == settings_))
    return absl::OkStatus();
  environment["MAKEFLAGS"] += " -B";
  // A build that fails leaves objects of both kinds.
  return ReplaceFile(record_, "");
}

}  // namespace jdbg
