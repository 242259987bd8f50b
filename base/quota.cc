#include "base/quota.h"

#include <sys/stat.h>

#include <algorithm>

namespace jdbg {
namespace {

uint64_t SizeOfTree(const Path& path) {
  struct stat facts {};
  if (lstat(path.c_str(), &facts) != 0) return 0;
  if (!S_ISDIR(facts.st_mode)) return facts.st_size;
  uint64_t size = 0;
  for (const Path& entry : ListFolder(path)) size += SizeOfTree(entry);
  return size;
}

}  // namespace

void EnforceQuota(const Path& folder, uint64_t max_bytes, size_t spared) {
  std::vector<std::pair<std::filesystem::file_time_type, Path>> entries;
  for (const Path& entry : ListFolder(folder)) {
    std::error_code gone;
    if (!entry.filename().string().starts_with('.')) {
      entries.emplace_back(std::filesystem::last_write_time(entry, gone), entry);
    }
  }
  std::sort(entries.rbegin(), entries.rend());
  uint64_t total = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    total += SizeOfTree(entries[i].second);
    if (total > max_bytes && i >= spared) RemoveTree(entries[i].second).IgnoreError();
  }
}

}  // namespace jdbg
