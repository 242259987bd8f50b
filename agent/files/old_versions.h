#ifndef JDBG_AGENT_FILES_OLD_VERSIONS_H_
#define JDBG_AGENT_FILES_OLD_VERSIONS_H_

#include "agent/files/deploy_store.h"

namespace jdbg::agent {

// Settles each deploy that nobody is changing, and removes its earlier versions that no process
// uses any more. What programs made in one is first moved to the current version; if that fails, it
// stays.
void RetireOldVersions(const DeployStore& store);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_OLD_VERSIONS_H_
