#include "base/cuda_toolkits.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/text.h"

namespace jdbg {

std::vector<Path> FindCudaTools(const std::string& name, absl::string_view search_path,
                                const Path& root) {
  std::vector<Path> toolkits = ListFolder(root / "usr/local");
  std::erase_if(toolkits, [](const Path& path) {
    return !absl::StartsWith(path.filename().string(), "cuda-");
  });
  std::sort(toolkits.begin(), toolkits.end(),
            [](const Path& a, const Path& b) { return IsOlder(b, a); });
  toolkits.insert(toolkits.begin(), root / "usr/local/cuda");

  std::vector<Path> tools;
  if (std::optional<Path> on_path = FindExecutable(name, search_path)) tools.push_back(*on_path);
  for (const Path& toolkit : toolkits) {
    const Path tool = toolkit / "bin" / name;
    const auto is_same = [&](const Path& known) {
      return std::filesystem::equivalent(known, tool);
    };
    if (IsExecutableFile(tool) && std::none_of(tools.begin(), tools.end(), is_same)) {
      tools.push_back(tool);
    }
  }
  return tools;
}

}  // namespace jdbg
