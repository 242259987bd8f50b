#ifndef JDBG_AGENT_FILES_MANIFEST_CHECK_H_
#define JDBG_AGENT_FILES_MANIFEST_CHECK_H_

#include "base/status.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg::agent {

// Accepts only a manifest that describes one tree, wholly inside its deploy's folder.
absl::Status CheckManifest(const v1::Manifest& manifest);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_MANIFEST_CHECK_H_
