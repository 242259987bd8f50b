#ifndef JDBG_BASE_PROCESS_STATUS_H_
#define JDBG_BASE_PROCESS_STATUS_H_

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace jdbg {

// The lines of /proc/PID/status by name: "PPid", "Groups". Empty when the process is gone.
std::map<std::string, std::string> ReadProcessStatus(pid_t pid);

// For the lines SigCgt and SigIgn.
bool IsInSignalMask(const std::string& hex_mask, int signal);

// What a person might call it, the best first: the script that it runs, or its program's file, by
// name and by path. Never empty.
std::vector<std::string> ProcessNames(pid_t pid);

// The fields of /proc/PID/stat that follow the name, so the state is first. Empty when it is gone.
std::vector<std::string> ReadProcessStat(pid_t pid);

// Of this process.
bool IsDescendant(pid_t pid);

std::vector<pid_t> ListProcessIds();

}  // namespace jdbg

#endif  // JDBG_BASE_PROCESS_STATUS_H_
