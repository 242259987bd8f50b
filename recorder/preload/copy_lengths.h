#ifndef JDBG_RECORDER_PRELOAD_COPY_LENGTHS_H_
#define JDBG_RECORDER_PRELOAD_COPY_LENGTHS_H_

// The driver refuses a copy that goes past an allocation's end. Where `--guard` or memcheck has
// made the allocation larger, it would allow one, and the bug would be hidden.

#include <initializer_list>
#include <optional>

#include "recorder/preload/hook.h"

namespace jdbg::recorder {

// One side of a copy or a memset, from its pointer to its last byte.
struct CopyRange {
  Handle address;
  size_t bytes;
};

// Otherwise the driver's own check is enough.
bool HasPadding(const Real& real);

// How many bytes to add to the call's length, so that the driver refuses what it would refuse with
// no padding. Unset if the call is to fail without the driver.
std::optional<size_t> CheckCopyLength(const Real& real, std::initializer_list<CopyRange> ranges);

// For the calls that have no one length to add to. One that does not fit fails without the driver.
bool RangesFit(const Real& real, std::initializer_list<CopyRange> ranges);
bool Fits(const Real& real, const Copy2D& copy);
bool Fits(const Real& real, const Copy3D& copy);
bool Fits(const Real& real, const BatchedCopy3D& copy);
bool Fits(const Real& real, const Set2D& set);
bool Fits(const Real& real, const AnyNode& node);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_COPY_LENGTHS_H_
