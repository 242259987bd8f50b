#ifndef JDBG_RECORDER_PRELOAD_COPY_HOOKS_H_
#define JDBG_RECORDER_PRELOAD_COPY_HOOKS_H_

// What is recorded and checked around the driver's copies and memsets.

#include <cstddef>

#include "recorder/preload/copy_lengths.h"
#include "recorder/preload/hook.h"

namespace jdbg::recorder {

Result OnCopy(const Real& real, Handle to, Handle from, size_t bytes, Word stream);
Result OnCopyToHost(const Real& real, Handle to, Handle from, size_t bytes);
Result OnCopyThatMayWait(const Real& real, Handle to, Handle from, size_t bytes, Word stream);
Result OnCopyAsync(const Real& real, Handle to, Handle from, size_t bytes, Handle stream);
Result OnCopyToPeer(const Real& real, Handle to, Word to_context, Handle from, Word from_context,
                    size_t bytes, Word stream);
Result OnCopyToArray(const Real& real, Word array, Word offset, Handle from, size_t bytes,
                     Word stream);
Result OnCopyFromArray(const Real& real, Handle to, Word array, Word offset, size_t bytes,
                       Word stream);
Result OnCopyBatch(const Real& real, const Handle* to, const Handle* from, const size_t* bytes,
                   size_t count, Word a, Word b, Word c, Word d, Word e);
Result OnCopyBatch3D(const Real& real, size_t count, const BatchedCopy3D* copies, Word a, Word b,
                     Word c);

// `Copy` is Copy2D or Copy3D.
template <typename Copy>
Result OnCopyRows(const Real& real, const Copy* copy) {
  return copy == nullptr || Fits(real, *copy) ? AfterWait(real, real(copy)) : kInvalidValue;
}

template <typename Copy>
Result OnCopyRowsAsync(const Real& real, const Copy* copy, Handle stream) {
  if (copy != nullptr && !Fits(real, *copy)) return kInvalidValue;
  const auto call = [&] { return real(copy, stream); };
  const bool may_wait = copy == nullptr || copy->to.memory == CopyMemory::kHost;
  return may_wait ? AfterWait(real, call()) : WriteUnscanned(real, stream, call);
}

// `count` and `width` are in elements of `kSize` bytes.
template <size_t kSize>
Result OnSet(const Real& real, Handle to, Word value, size_t count, Word stream) {
  const std::optional<size_t> extra = CheckCopyLength(real, {{to, count * kSize}});
  return extra ? real(to, value, count + RoundUp(*extra, kSize) / kSize, stream) : kInvalidValue;
}

template <size_t kSize>
Result OnSetRows(const Real& real, Handle to, size_t pitch, Word value, size_t width, size_t height,
                 Word stream) {
  if (!Fits(real, Set2D{to, pitch, 0, kSize, width, height})) return kInvalidValue;
  return real(to, pitch, value, width, height, stream);
}

// For the calls that add or change a graph's node. The argument at `kIndex` points to a `Node`.
template <typename Node, size_t kIndex>
Result OnSetNode(const Real& real, Word a, Word b, Word c, Word d, Word e, Word f) {
  const auto* const node =
      reinterpret_cast<const Node*>(std::array{a, b, c, d, e, f}[kIndex]);  // NOLINT
  if (HasPadding(real) && node != nullptr && !Fits(real, *node)) return kInvalidValue;
  return real(a, b, c, d, e, f);
}

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_COPY_HOOKS_H_
