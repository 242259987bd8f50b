#include "client/lib/build/command_rebuild.h"

#include "absl/strings/match.h"
#include "base/elf_image.h"
#include "client/lib/deploy/file_set.h"
#include "proto/manifest.h"

namespace jdbg {

CommandRebuild::CommandRebuild(const Project& project, Path record, std::string settings)
    : project_(project),
      builds_in_project_(project.is_opaque() &&
                         !absl::StrContains(project.build.command, "JDBG_BUILD_FOLDER")),
      cleans_(project.build.cleans),
      record_(std::move(record)),
      settings_(std::move(settings)) {}

std::string CommandRebuild::Describe() const {
  std::string text = settings_;
  for (const std::string& path : project_.deploy_paths) {
    const FileSet files = FileSet::List({{project_.root / path, "listed"}}).value_or(FileSet());
    for (const auto& [name, item] : files.items()) {
      if (MayBeCode(item.entry) && ElfImage::Open(item.source).ok())
        text += DescribeVersion(item.source, item.facts);
    }
  }
  return text;
}

absl::Status CommandRebuild::Begin(Environment& environment) const {
  if (!builds_in_project_ || (!cleans_ && ReadFile(record_).value_or("") == Describe()))
    return absl::OkStatus();
  environment["MAKEFLAGS"] += " -B";
  // A build that fails leaves objects of both kinds.
  return ReplaceFile(record_, "");
}

}  // namespace jdbg
