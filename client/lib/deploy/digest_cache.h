#ifndef JDBG_CLIENT_LIB_DEPLOY_DIGEST_CACHE_H_
#define JDBG_CLIENT_LIB_DEPLOY_DIGEST_CACHE_H_

#include <string>
#include <unordered_map>

#include "base/files.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg {

// Spares reading files that have not changed. A file is known by its inode and by the time of its
// last change, which no program can set back.
class DigestCache {
 public:
  // One that cannot be read is empty.
  explicit DigestCache(Path file);

  // Sets the entry's digest and build-id. `facts` are the source's, from before this call.
  absl::Status Fill(const std::string& source, const struct stat& facts, v1::FileEntry& entry);
  // Whether any file had to be read.
  bool has_missed() const { return has_missed_; }
  // Keeps the files that were asked for, and no others.
  void Save();

 private:
  const Path file_;
  v1::DigestCache stored_;
  std::unordered_map<std::string_view, const v1::DigestCache::Item*> by_key_;
  v1::DigestCache used_;
  bool has_missed_ = false;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_DIGEST_CACHE_H_
