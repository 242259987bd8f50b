#ifndef JDBG_AGENT_FILES_LIBRARIES_H_
#define JDBG_AGENT_FILES_LIBRARIES_H_

#include "agent/files/deploy_store.h"

namespace jdbg::agent {

v1::FindLibrariesResponse FindLibraries(DeployStore& store,
                                        const v1::FindLibrariesRequest& request);

v1::IdentifyResponse IdentifyFiles(const v1::IdentifyRequest& request);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_LIBRARIES_H_
