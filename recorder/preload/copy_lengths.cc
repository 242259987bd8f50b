#include "recorder/preload/copy_lengths.h"

#include <algorithm>
#include <cstdlib>

#include "recorder/preload/findings.h"

namespace jdbg::recorder {
namespace {

bool ReportIfTooLong(const Real& real, Handle address, size_t bytes) {
  const std::optional<GuardedBlock> block = real.guard()->Find(address);
  if (!block || bytes <= block->address() + block->bytes() - address) return false;
  real.recording.NoteLongCopy();
  ReportFinding(real.recording, {.kind = FindingKind::kLongCopy,
                                 .place = address,
                                 .count = bytes,
                                 .allocation = block->address()});
  return true;
}

// One that ends in memcheck's padding is made to end after it, so that it fails and is reported.
size_t SkipPadding(const Real& real, Handle address, size_t bytes) {
  const size_t left = real.recording.BytesFrom(address);
  // A copy may cross from one of the program's own mappings into the next.
  if (left == 0 || bytes <= left || real.recording.BytesFrom(address + left) != 0) return bytes;
  Handle start = 0;
  size_t padded = 0;
  // The recording still has the allocations of a context that is gone.
  if (driver::get_range(&start, &padded, address) != 0 ||
      start + real.recording.BytesFrom(start) != address + left)
    return bytes;
  return std::max<size_t>(bytes, start + padded - address + 1);
}

}  // namespace

std::optional<size_t> CheckCopyLength(const Real& real, std::initializer_list<Handle> addresses,
                                      size_t bytes) {
  const bool is_padded = bytes != 0 && std::getenv(kSanitizedVariable) != nullptr;
  size_t length = bytes;
  for (const Handle address : addresses) {
    if (real.guard() != nullptr && ReportIfTooLong(real, address, bytes)) return std::nullopt;
    if (is_padded) length = std::max(length, SkipPadding(real, address, bytes));
  }
  return length;
}

}  // namespace jdbg::recorder
