#ifndef JDBG_AGENT_PLATFORM_SYSTEM_H_
#define JDBG_AGENT_PLATFORM_SYSTEM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/subprocess.h"

namespace jdbg::agent {

enum class InitSystem { kNone, kSystemd, kUpstart };

// The board's own files and tools. Every path here is as the board names it, and is looked up under
// a root, which for a test is a made-up tree. What has an effect is virtual, so that a test can
// play the kernel.
class System {
 public:
  explicit System(Path root) : root_(std::move(root)) {}
  virtual ~System() = default;

  const Path& root() const { return root_; }
  Path At(const Path& path) const { return root_ / path.relative_path(); }
  bool Exists(const Path& path) const;
  // Without the white space and zero bytes at its ends.
  std::optional<std::string> Read(const Path& path) const;
  std::optional<int64_t> ReadNumber(const Path& path) const;
  // The folder's entries whose whole name matches a regular expression. cpu2 comes before cpu10.
  std::vector<Path> List(const Path& folder, const std::string& pattern) const;

  InitSystem init_system() const;
  // Only the system's own folders are searched, never a caller's PATH.
  std::optional<Path> FindTool(const std::string& name) const;

  // Sets one of the kernel's values.
  virtual absl::Status Write(const Path& path, const std::string& value);
  // Replaces a file in a way that survives a power cut. With no content, removes it.
  virtual absl::Status Save(const Path& path, const std::optional<std::string>& content);
  // Runs a tool with no input, and with its messages in English.
  virtual absl::StatusOr<CommandResult> Run(const std::vector<std::string>& arguments) const;
  virtual void Pause(absl::Duration time) const;

  // Like Run, but an exit code other than zero is an error.
  absl::Status RunChecked(const std::vector<std::string>& arguments) const;

 private:
  const Path root_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PLATFORM_SYSTEM_H_
