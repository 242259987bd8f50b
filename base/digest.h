#ifndef JDBG_BASE_DIGEST_H_
#define JDBG_BASE_DIGEST_H_

#include <memory>
#include <string>

#include "base/files.h"

struct XXH3_state_s;

namespace jdbg {

// XXH3's 128 bits, by which a deploy knows a file. They guard against accidents, and ssh against
// attacks. SHA-256 would take most of the time of a small patch to a large file.
class Digest {
 public:
  Digest();

  void Add(absl::string_view data);
  // The 16 bytes, in their canonical order.
  std::string Finish() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

std::string DigestOf(absl::string_view data);
absl::StatusOr<std::string> DigestOfFile(const Path& path);

}  // namespace jdbg

#endif  // JDBG_BASE_DIGEST_H_
