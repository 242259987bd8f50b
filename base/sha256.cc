// OpenSSL's newer EVP calls would read the board's openssl.cnf, which can break a static binary.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "base/sha256.h"

#include <fcntl.h>

namespace jdbg {

Sha256::Sha256() { SHA256_Init(&context_); }

void Sha256::Add(absl::string_view data) { SHA256_Update(&context_, data.data(), data.size()); }

std::string Sha256::Finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &context_);
  return digest;
}

absl::StatusOr<std::string> Sha256OfFile(const Path& path) {
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_RDONLY));
  Sha256 hash;
  while (true) {
    const absl::StatusOr<std::string> data = ReadSome(file.get());
    if (!data.ok()) return WithContext(data.status(), path.string());
    if (data->empty()) return hash.Finish();
    hash.Add(*data);
  }
}

}  // namespace jdbg
