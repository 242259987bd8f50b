#ifndef JDBG_AGENT_FAULTS_MEMORY_MAP_H_
#define JDBG_AGENT_FAULTS_MEMORY_MAP_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace jdbg::agent {

// A line of /proc/PID/maps.
struct Mapping {
  bool Holds(uint64_t address) const { return address >= start && address < end; }

  uint64_t start = 0;
  uint64_t end = 0;
  // "rw-p"
  std::string access;
  uint64_t offset = 0;
  std::string name;
};

// Empty when the process is gone.
std::vector<Mapping> ReadMemoryMap(pid_t pid);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_MEMORY_MAP_H_
