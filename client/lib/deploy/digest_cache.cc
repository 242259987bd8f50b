#include "client/lib/deploy/digest_cache.h"

#include <array>

#include "absl/time/clock.h"
#include "base/digest.h"
#include "base/elf_image.h"
#include "base/quota.h"
#include "client/lib/deploy/file_set.h"

namespace jdbg {
namespace {

constexpr uint32_t kCacheFormat = 1;
constexpr uint64_t kCacheQuotaBytes = uint64_t{64} << 20;
// A file system's clock may tick this slowly, so a younger file could change again unnoticed.
constexpr absl::Duration kCoarsestTick = absl::Seconds(2);

std::string KeyOf(const struct stat& facts) {
  const std::array<int64_t, 6> key = {static_cast<int64_t>(facts.st_dev),
                                      static_cast<int64_t>(facts.st_ino),
                                      facts.st_size,
                                      ModifiedNanoseconds(facts),
                                      facts.st_ctim.tv_sec,
                                      facts.st_ctim.tv_nsec};
  return {reinterpret_cast<const char*>(key.data()), sizeof key};
}

}  // namespace

DigestCache::DigestCache(Path file) : file_(std::move(file)) {
  if (!stored_.ParseFromString(ReadFile(file_).value_or("")) ||
      stored_.format_version() != kCacheFormat) {
    stored_.Clear();
  }
  by_key_.reserve(stored_.items_size());
  for (const v1::DigestCache::Item& item : stored_.items()) by_key_[item.key()] = &item;
}

absl::Status DigestCache::Fill(const std::string& source, const struct stat& facts,
                               v1::FileEntry& entry) {
  std::string key = KeyOf(facts);
  if (const auto known = by_key_.find(key); known != by_key_.end()) {
    entry.set_digest(known->second->digest());
    entry.set_build_id(known->second->build_id());
  } else {
    has_missed_ = true;
    const absl::Duration age = absl::Now() - absl::TimeFromTimespec(facts.st_ctim);
    ASSIGN_OR_RETURN(*entry.mutable_digest(), DigestOfFile(source));
    if (MayBeCode(entry)) {
      const absl::StatusOr<ElfImage> image = ElfImage::Open(source);
      entry.set_build_id(image.ok() ? image->BuildId() : "");
    }
    if (age < kCoarsestTick) return absl::OkStatus();
  }
  v1::DigestCache::Item& item = *used_.add_items();
  item.set_key(std::move(key));
  item.set_digest(entry.digest());
  item.set_build_id(entry.build_id());
  return absl::OkStatus();
}

void DigestCache::Save() {
  if (!has_missed_) return;
  used_.set_format_version(kCacheFormat);
  // Without it, the next deploy is only slower.
  MakeFolders(file_.parent_path(), S_IRWXU).IgnoreError();
  ReplaceFile(file_, used_.SerializeAsString()).IgnoreError();
  EnforceQuota(file_.parent_path(), kCacheQuotaBytes);
}

}  // namespace jdbg
