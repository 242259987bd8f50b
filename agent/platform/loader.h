#ifndef JDBG_AGENT_PLATFORM_LOADER_H_
#define JDBG_AGENT_PLATFORM_LOADER_H_

#include <string>
#include <vector>

#include "agent/platform/system.h"

namespace jdbg::agent {

// Where the dynamic loader looks: in the given folders, in its cache, and in its own folders.
class Loader {
 public:
  Loader(const System& system, std::vector<std::string> first_folders);

  // Each file of that name, in the loader's order. They may be for different CPUs.
  std::vector<Path> Find(const std::string& name) const;

 private:
  const System& system_;
  const std::vector<std::string> first_folders_;
  const std::string cache_;
  std::vector<std::string> own_folders_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_PLATFORM_LOADER_H_
