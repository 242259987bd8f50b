#include "recorder/preload/copy_lengths.h"

#include <algorithm>

#include "recorder/preload/findings.h"
#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

bool ReportIfTooLong(const Real& real, CopyRange range) {
  const std::optional<GuardedBlock> block = real.FindGuarded(range.address);
  if (!block || range.bytes <= block->address() + block->bytes() - range.address) return false;
  real.recording.NoteLongCopy();
  ReportFinding(real.recording, {.kind = FindingKind::kLongCopy,
                                 .place = range.address,
                                 .count = range.bytes,
                                 .allocation = block->address()});
  return true;
}

// Zero unless the range ends in memcheck's padding.
size_t BytesToLeavePadding(const Real& real, CopyRange range) {
  const size_t left = real.recording.BytesFrom(range.address);
  const Handle end = range.address + left;
  // A copy may cross from one of the program's own mappings into the next.
  if (left == 0 || range.bytes <= left || real.recording.BytesFrom(end) != 0) return 0;
  Handle start = 0;
  size_t padded = 0;
  // The recording still has the allocations of a context that is gone.
  if (driver::get_range(&start, &padded, range.address) != 0 ||
      start + real.recording.BytesFrom(start) != end)
    return 0;
  return std::max<size_t>(range.bytes, start + padded - range.address + 1) - range.bytes;
}

}  // namespace

std::optional<size_t> CheckCopyLength(const Real& real, std::initializer_list<CopyRange> ranges) {
  size_t extra = 0;
  for (const CopyRange& range : ranges) {
    if (ReportIfTooLong(real, range)) return std::nullopt;
    if (IsSanitized()) extra = std::max(extra, BytesToLeavePadding(real, range));
  }
  return extra;
}

}  // namespace jdbg::recorder
