#include "client/project/project.h"

#include <re2/re2.h>
#include <toml++/toml.h>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg {
namespace {

absl::Status ErrorAt(const Path& file, const toml::source_region& place,
                     absl::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat(file.string(), ":", place.begin.line, ": ", problem));
}

absl::Status ReadSettings(const Path& file, Project& project) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return ErrorAt(file, error.source(),
                   std::string(error.description()) +
                       "\nThe file must be TOML in UTF-8, such as: target = \"orin\"");
  }
  for (const auto& [key, value] : table) {
    if (key != "target") {
      return ErrorAt(file, key.source(),
                     "unknown key '" + std::string(key.str()) + "'\nThe known key is: target");
    }
    if (!value.is_string()) {
      return ErrorAt(file, value.source(), "'target' must be a name in quotes");
    }
    project.target = value.as_string()->get();
  }
  return absl::OkStatus();
}

bool DeclaresProject(const Path& cmake_lists) {
  static const LazyRE2 kCall = {R"((?i)^\s*project\s*\()"};
  for (const std::string& line : SplitLines(ReadFile(cmake_lists).value_or(""))) {
    if (RE2::PartialMatch(line, *kCall)) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::optional<Project>> FindProject(const Path& start) {
  for (Path folder = start; folder.has_filename(); folder = folder.parent_path()) {
    Project project{.root = folder};
    if (IsFile(folder / "jdbg.toml")) {
      RETURN_IF_ERROR(ReadSettings(folder / "jdbg.toml", project));
      return project;
    }
    if (DeclaresProject(folder / "CMakeLists.txt")) return project;
  }
  return std::nullopt;
}

}  // namespace jdbg
