#ifndef JDBG_BASE_CHUNKS_H_
#define JDBG_BASE_CHUNKS_H_

// Cuts a file where its content says so, so that an edit changes only the chunks around it. The
// cuts and the hash are part of the protocol.

#include <cstdint>
#include <functional>

#include "base/files.h"

namespace jdbg {

struct Chunk {
  absl::string_view bytes;
  uint64_t hash = 0;
};

// The usual size of a chunk when a file of this size is the base of a patch.
size_t ChunkSizeFor(uint64_t base_size);

// Goes through the bytes from `begin` to `end`, or to the end of the file if that is sooner, for as
// long as `visit` returns true.
absl::Status ForEachChunk(int fd, uint64_t begin, uint64_t end, size_t usual_size,
                          const std::function<bool(const Chunk&)>& visit);

}  // namespace jdbg

#endif  // JDBG_BASE_CHUNKS_H_
