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

// Each value as the flag of the same name would take it.
absl::StatusOr<std::string> AsFlagText(const std::string& key, const toml::node& value) {
  if (key == "wait") {
    if (value.is_integer()) return std::to_string(value.as_integer()->get());
    return absl::InvalidArgumentError("'wait' must be a whole number of seconds, without quotes");
  }
  if (key == "software_preemption") {
    if (value.is_boolean()) return value.as_boolean()->get() ? "true" : "false";
    return absl::InvalidArgumentError(
        "'software_preemption' must be true or false, without quotes");
  }
  if (value.is_string()) return value.as_string()->get();
  return absl::InvalidArgumentError("'" + key + "' must be text in quotes");
}

absl::Status ReadBoardOptions(const Path& file, const toml::node& board, BoardOptions& options) {
  if (!board.is_table()) return ErrorAt(file, board.source(), "'board' must be a table: [board]");
  for (const auto& [key, value] : *board.as_table()) {
    const std::string name(key.str());
    const absl::StatusOr<std::string> text = AsFlagText(name, value);
    absl::Status status = BoardOptions::CheckKey(name);
    status.Update(text.ok() ? options.Set(name, *text) : text.status());
    if (!status.ok()) return ErrorAt(file, key.source(), status.message());
  }
  return absl::OkStatus();
}

absl::Status ReadSourceRoots(const Path& file, const toml::node& list, Project& project) {
  const toml::array* const roots = list.as_array();
  if (roots == nullptr || !(roots->empty() || roots->is_homogeneous(toml::node_type::string))) {
    return ErrorAt(file, list.source(),
                   R"('source_roots' must be a list of folders, such as ["../engine"])");
  }
  for (const toml::node& root : *roots) {
    project.source_roots.push_back((project.root / root.as_string()->get()).lexically_normal());
  }
  return absl::OkStatus();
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
    if (key == "board") {
      RETURN_IF_ERROR(ReadBoardOptions(file, value, project.board));
      continue;
    }
    if (key == "source_roots") {
      RETURN_IF_ERROR(ReadSourceRoots(file, value, project));
      continue;
    }
    if (key != "target") {
      return ErrorAt(file, key.source(),
                     "unknown key '" + std::string(key.str()) +
                         "'\nThe known keys are target, source_roots and the table [board].");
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
