#ifndef JDBG_BASE_PROCESS_STATUS_H_
#define JDBG_BASE_PROCESS_STATUS_H_

#include <sys/types.h>

#include <map>
#include <string>

namespace jdbg {

// The lines of /proc/PID/status by name: "PPid", "Groups". Empty when the process is gone.
std::map<std::string, std::string> ReadProcessStatus(pid_t pid);

}  // namespace jdbg

#endif  // JDBG_BASE_PROCESS_STATUS_H_
