#include "base/digest.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>

namespace jdbg {

Digest::Digest() : state_(XXH3_createState(), XXH3_freeState) { XXH3_128bits_reset(state_.get()); }

void Digest::Add(absl::string_view data) {
  XXH3_128bits_update(state_.get(), data.data(), data.size());
}

std::string Digest::Finish() const {
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, XXH3_128bits_digest(state_.get()));
  return {std::begin(bytes.digest), std::end(bytes.digest)};
}

std::string DigestOf(absl::string_view data) {
  Digest digest;
  digest.Add(data);
  return digest.Finish();
}

absl::StatusOr<std::string> DigestOfFile(const Path& path) {
  ASSIGN_OR_RETURN(const Fd file, OpenFile(path, O_RDONLY));
  Digest digest;
  std::array<char, 2 * kReadSize> buffer;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (count < 0) return ErrnoError("read " + path.string());
    digest.Add({buffer.data(), static_cast<size_t>(count)});
  }
  return digest.Finish();
}

}  // namespace jdbg
