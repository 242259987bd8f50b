#ifndef JDBG_BASE_QUOTA_H_
#define JDBG_BASE_QUOTA_H_

#include <cstdint>

#include "base/files.h"

namespace jdbg {

// Removes the folder's entries, least recently modified first, until all take at most `max_bytes`.
// The `spared` newest stay whatever their size, and so do hidden ones.
void EnforceQuota(const Path& folder, uint64_t max_bytes, size_t spared = 1);

}  // namespace jdbg

#endif  // JDBG_BASE_QUOTA_H_
