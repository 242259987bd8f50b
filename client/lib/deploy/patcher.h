#ifndef JDBG_CLIENT_LIB_DEPLOY_PATCHER_H_
#define JDBG_CLIENT_LIB_DEPLOY_PATCHER_H_

#include "base/fd.h"
#include "client/lib/deploy/piece_writer.h"

namespace jdbg {

// What the host knows of a file on the board.
struct KnownBase {
  uint64_t size = 0;
  // One of these: the board's word, or the host's own copy.
  v1::Signature signature;
  Fd copy;
};

// Writes the file from `begin` to `end`, or to its own end if that is sooner. Chunks that the base
// has are copied from it. With a copy of the base, the rest is packed against what stood in its
// place, so that a changed byte costs a few bytes and not a chunk.
absl::Status WritePatched(int file, uint64_t begin, uint64_t end, const KnownBase& base,
                          PieceWriter& out);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_PATCHER_H_
