#ifndef JDBG_BASE_SHA256_H_
#define JDBG_BASE_SHA256_H_

#include <openssl/sha.h>

#include <string>

#include "base/files.h"

namespace jdbg {

class Sha256 {
 public:
  Sha256();

  void Add(absl::string_view data);

  // The 32 raw bytes of the digest.
  std::string Finish();

 private:
  SHA256_CTX context_{};
};

absl::StatusOr<std::string> Sha256OfFile(const Path& path);

}  // namespace jdbg

#endif  // JDBG_BASE_SHA256_H_
