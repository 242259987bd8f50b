#ifndef JDBG_RECORDER_PRELOAD_COPY_HOOKS_H_
#define JDBG_RECORDER_PRELOAD_COPY_HOOKS_H_

// What is recorded and checked around the driver's copies and memsets.

#include <cstddef>

#include "recorder/preload/hook.h"

namespace jdbg::recorder {

Result OnCopy(const Real& real, Handle to, Handle from, size_t bytes, Word stream);
Result OnCopyToHost(const Real& real, Handle to, Handle from, size_t bytes);
Result OnCopyThatMayWait(const Real& real, Handle to, Handle from, size_t bytes, Word stream);
Result OnCopyAsync(const Real& real, Handle to, Handle from, size_t bytes, Handle stream);

// `Copy` is Copy2D or Copy3D.
template <typename Copy>
Result OnCopyRows(const Real& real, const Copy* copy);
template <typename Copy>
Result OnCopyRowsAsync(const Real& real, const Copy* copy, Handle stream);

// `count` and `width` are in elements of `kSize` bytes: 1, 2 or 4.
template <size_t kSize>
Result OnSet(const Real& real, Handle to, Word value, size_t count, Word stream);
template <size_t kSize>
Result OnSetRows(const Real& real, Handle to, size_t pitch, Word value, size_t width, size_t height,
                 Word stream);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_COPY_HOOKS_H_
