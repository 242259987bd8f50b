#ifndef JDBG_CLIENT_PROJECT_PROJECT_H_
#define JDBG_CLIENT_PROJECT_PROJECT_H_

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/project/board_options.h"

namespace jdbg {

// A user's source tree, with the settings of its jdbg.toml.
struct Project {
  std::string name() const { return root.filename(); }

  Path root;
  // Empty when jdbg.toml names none.
  std::string target;
  BoardOptions board;
  std::vector<Path> source_roots;
};

// The nearest folder at or above `start` that has a jdbg.toml, or a CMakeLists.txt that calls
// project().
absl::StatusOr<std::optional<Project>> FindProject(const Path& start);

}  // namespace jdbg

#endif  // JDBG_CLIENT_PROJECT_PROJECT_H_
