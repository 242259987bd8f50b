#ifndef JDBG_AGENT_FILES_MANIFEST_CHECK_H_
#define JDBG_AGENT_FILES_MANIFEST_CHECK_H_

#include <string>

#include "base/status.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg::agent {

// Accepts only a manifest that describes one tree, wholly inside its deploy's folder.
absl::Status CheckManifest(const v1::Manifest& manifest);

// Null if it is not listed. The entries must be in order, as those of a checked manifest are.
const v1::FileEntry* FindEntry(const v1::Manifest& manifest, absl::string_view path);

// Empty for a path at the top of the tree.
absl::string_view ParentOf(absl::string_view path);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_MANIFEST_CHECK_H_
