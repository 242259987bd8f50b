#ifndef JDBG_AGENT_FILES_FOLDER_USERS_H_
#define JDBG_AGENT_FILES_FOLDER_USERS_H_

#include <string>

#include "agent/files/deploy_folder.h"

namespace jdbg::agent {

// Writes the present moment into the record, by a clock that nobody can set.
void StampWithBootTime(v1::DeployRecord& record);

// A process that may still load the files of `shown`, as "name (pid 12)". Empty if there is none.
// With `started_before`, only one that is older than that build counts.
//
// The kernel hides the open files of other users' processes. One of those counts if its command
// line names the folder or a deployed program.
std::string FindProcessUsing(const DeployFolder& folder, const Build& shown,
                             const Build* started_before = nullptr);

// Whether the process runs that file, or has it open. It then keeps it, whatever takes its place.
bool HasFileOpen(pid_t pid, const std::string& file);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_FOLDER_USERS_H_
