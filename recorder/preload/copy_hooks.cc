#include "recorder/preload/copy_hooks.h"

namespace jdbg::recorder {

Result OnCopy(const Real& real, Handle to, Handle from, size_t bytes, Word stream) {
  const std::optional<size_t> extra = CheckCopyLength(real, {{to, bytes}, {from, bytes}});
  return extra ? real(to, from, bytes + *extra, stream) : kInvalidValue;
}

Result OnCopyToHost(const Real& real, Handle to, Handle from, size_t bytes) {
  const uint64_t count = real.recording.launch_count();
  const Result result = OnCopy(real, to, from, bytes, 0);
  if (result == 0 && bytes != 0) real.recording.FinishStream(real.StreamKey(0), count);
  return AfterWait(real, result);
}

Result OnCopyThatMayWait(const Real& real, Handle to, Handle from, size_t bytes, Word stream) {
  return AfterWait(real, OnCopy(real, to, from, bytes, stream));
}

Result OnCopyAsync(const Real& real, Handle to, Handle from, size_t bytes, Handle stream) {
  const std::optional<size_t> extra = CheckCopyLength(real, {{to, bytes}, {from, bytes}});
  if (!extra) return kInvalidValue;
  return WriteUnscanned(real, stream, [&] { return real(to, from, bytes + *extra, stream); });
}

Result OnCopyToPeer(const Real& real, Handle to, Word to_context, Handle from, Word from_context,
                    size_t bytes, Word stream) {
  if (!RangesFit(real, {{to, bytes}, {from, bytes}})) return kInvalidValue;
  return real(to, to_context, from, from_context, bytes, stream);
}

Result OnCopyToArray(const Real& real, Word array, Word offset, Handle from, size_t bytes,
                     Word stream) {
  return RangesFit(real, {{from, bytes}}) ? real(array, offset, from, bytes, stream)
                                          : kInvalidValue;
}

Result OnCopyFromArray(const Real& real, Handle to, Word array, Word offset, size_t bytes,
                       Word stream) {
  return RangesFit(real, {{to, bytes}}) ? real(to, array, offset, bytes, stream) : kInvalidValue;
}

Result OnCopyBatch(const Real& real, const Handle* to, const Handle* from, const size_t* bytes,
                   size_t count, Word a, Word b, Word c, Word d, Word e) {
  const bool checks = HasPadding(real) && to != nullptr && from != nullptr && bytes != nullptr;
  for (size_t i = 0; checks && i < count; ++i) {
    if (!RangesFit(real, {{to[i], bytes[i]}, {from[i], bytes[i]}})) return kInvalidValue;
  }
  return real(to, from, bytes, count, a, b, c, d, e);
}

Result OnCopyBatch3D(const Real& real, size_t count, const BatchedCopy3D* copies, Word a, Word b,
                     Word c) {
  const bool checks = HasPadding(real) && copies != nullptr;
  for (size_t i = 0; checks && i < count; ++i) {
    if (!Fits(real, copies[i])) return kInvalidValue;
  }
  return real(count, copies, a, b, c);
}

}  // namespace jdbg::recorder
