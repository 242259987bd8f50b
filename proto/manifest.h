#ifndef JDBG_PROTO_MANIFEST_H_
#define JDBG_PROTO_MANIFEST_H_

// What both ends of a deploy must compute alike.

#include <string>

#include "base/digest.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg {

// For each entry of a manifest in turn, this gives the digest of `DeployRequest.Check`.
void AddToDigest(const v1::FileEntry& entry, Digest& digest);

absl::StatusOr<v1::Signature> Sign(int fd, uint64_t size);

}  // namespace jdbg

#endif  // JDBG_PROTO_MANIFEST_H_
