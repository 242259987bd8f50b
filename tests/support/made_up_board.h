#ifndef JDBG_TESTS_SUPPORT_MADE_UP_BOARD_H_
#define JDBG_TESTS_SUPPORT_MADE_UP_BOARD_H_

// Trees of /sys, /proc and /etc for each Jetson generation, with stand-ins for their tools. They
// follow NVIDIA's documents and scripts. None was copied from, or checked on, a board.

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "base/subprocess.h"

namespace jdbg::test {

struct Generation {
  friend std::ostream& operator<<(std::ostream& out, const Generation& generation) {
    return out << generation.name;
  }

  std::string name;
  // The entries, with a space between them.
  std::string compatible;
  // Of /etc/nv_tegra_release.
  std::string release;
  std::string cuda;
  // The GPU's folder in /sys/class/devfreq, if it has one.
  std::string devfreq;
  std::string tegrastats;
};

// TK1, TX1, Nano, TX2, Xavier, Orin, Thor.
const std::vector<Generation>& Generations();
const Generation& GenerationNamed(const std::string& name);

// Four CPUs in two clusters, and a display manager. Every board but the TK1 has the power modes
// MAXN; LOW, which turns the second cluster off; and GATED, which takes a reboot.
class MadeUpBoard {
 public:
  static constexpr const char* kDisplay = "run/display-manager";
  static constexpr const char* kMode = "var/lib/nvpmodel/status";

  explicit MadeUpBoard(Path root) : root_(std::move(root)) {}

  // Makes the tree, or leaves it as a new boot would. The power mode lasts.
  void Boot(const Generation& generation) const;

  const Path& root() const { return root_; }
  std::string Get(const Path& file) const;
  void Put(const Path& file, const std::string& text) const;

  // All that a session could change, by file.
  std::map<std::string, std::string> State() const;

  // nvpmodel, systemctl or initctl.
  CommandResult RunTool(const std::vector<std::string>& arguments) const;

 private:
  void AddCpus() const;
  void AddGpu(const Generation& generation) const;
  void AddMemoryClock(const Generation& generation) const;
  void AddIdentity(const Generation& generation) const;
  void AddTools(const Generation& generation) const;
  void EnterMode(const std::string& id) const;
  CommandResult RunNvpmodel(const std::vector<std::string>& arguments) const;

  Path root_;
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_MADE_UP_BOARD_H_
