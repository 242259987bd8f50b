#ifndef JDBG_AGENT_FILES_PROGRAM_SEARCH_H_
#define JDBG_AGENT_FILES_PROGRAM_SEARCH_H_

#include "agent/files/deploy_store.h"

namespace jdbg::agent {

// The first of the checkout's own deploys that has a match hides all others. Within one deploy, a
// match of the whole path hides matches of the file name alone.
absl::StatusOr<v1::FindProgramResponse> FindProgram(DeployStore& store,
                                                    const v1::FindProgramRequest& request);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_PROGRAM_SEARCH_H_
