#include "proto/manifest.h"

#include "absl/strings/str_cat.h"
#include "base/chunks.h"

namespace jdbg {

void AddToDigest(const v1::FileEntry& entry, Digest& digest) {
  constexpr absl::string_view kEnd("\0", 1);
  digest.Add(absl::StrCat(entry.path(), kEnd, entry.origin(), kEnd, entry.link_target(), kEnd,
                          entry.kind(), " ", entry.mode(), kEnd, entry.digest()));
}

absl::StatusOr<v1::Signature> Sign(int fd, uint64_t size) {
  v1::Signature signature;
  RETURN_IF_ERROR(ForEachChunk(fd, 0, size, ChunkSizeFor(size), [&](const Chunk& chunk) {
    signature.add_sizes(chunk.bytes.size());
    signature.add_hashes(chunk.hash);
    return true;
  }));
  return signature;
}

}  // namespace jdbg
