#include "recorder/preload/copy_hooks.h"

#include "recorder/preload/copy_lengths.h"

namespace jdbg::recorder {
namespace {

// `call` gets the bytes to add to its length.
template <typename Call>
Result CallWithin(const Real& real, std::initializer_list<CopyRange> ranges, const Call& call) {
  const std::optional<size_t> extra = CheckCopyLength(real, ranges);
  return extra ? call(*extra) : kInvalidValue;
}

// The last row needs no room for its pitch.
size_t BytesOfRows(size_t pitch, size_t width, size_t height) {
  return width == 0 || height == 0 ? 0 : (height - 1) * pitch + width;
}

template <typename Side>
CopyRange RangeOfRows(const Side& side, size_t first_row, size_t width, size_t height) {
  const size_t bytes = BytesOfRows(side.pitch, width, height);
  if (bytes == 0 || side.memory == CopyMemory::kArray) return {};
  return {side.memory == CopyMemory::kHost ? side.host : side.device,
          first_row * side.pitch + side.x + bytes};
}

CopyRange RangeOfSide(const Copy2D& copy, const Copy2D::Side& side) {
  return RangeOfRows(side, side.y, copy.width, copy.height);
}

CopyRange RangeOfSide(const Copy3D& copy, const Copy3D::Side& side) {
  if (copy.depth == 0) return {};
  const size_t last_slice = side.z + copy.depth - 1;
  return RangeOfRows(side, last_slice * side.rows_of_slice + side.y, copy.width, copy.height);
}

// Rows cannot be made longer without touching more of each one, so these fail without the driver.
bool FitsUnpadded(const Real& real, std::initializer_list<CopyRange> ranges) {
  return CheckCopyLength(real, ranges) == size_t{0};
}

template <typename Copy>
bool RowsFit(const Real& real, const Copy* copy) {
  return copy == nullptr ||
         FitsUnpadded(real, {RangeOfSide(*copy, copy->to), RangeOfSide(*copy, copy->from)});
}

}  // namespace

Result OnCopy(const Real& real, Handle to, Handle from, size_t bytes, Word stream) {
  return CallWithin(real, {{to, bytes}, {from, bytes}},
                    [&](size_t extra) { return real(to, from, bytes + extra, stream); });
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
  return CallWithin(real, {{to, bytes}, {from, bytes}}, [&](size_t extra) {
    return WriteUnscanned(real, stream, [&] { return real(to, from, bytes + extra, stream); });
  });
}

template <typename Copy>
Result OnCopyRows(const Real& real, const Copy* copy) {
  return RowsFit(real, copy) ? AfterWait(real, real(copy)) : kInvalidValue;
}

template <typename Copy>
Result OnCopyRowsAsync(const Real& real, const Copy* copy, Handle stream) {
  if (!RowsFit(real, copy)) return kInvalidValue;
  const auto call = [&] { return real(copy, stream); };
  const bool may_wait = copy == nullptr || copy->to.memory == CopyMemory::kHost;
  return may_wait ? AfterWait(real, call()) : WriteUnscanned(real, stream, call);
}

template <size_t kSize>
Result OnSet(const Real& real, Handle to, Word value, size_t count, Word stream) {
  return CallWithin(real, {{to, count * kSize}}, [&](size_t extra) {
    return real(to, value, count + RoundUp(extra, kSize) / kSize, stream);
  });
}

template <size_t kSize>
Result OnSetRows(const Real& real, Handle to, size_t pitch, Word value, size_t width, size_t height,
                 Word stream) {
  if (!FitsUnpadded(real, {{to, BytesOfRows(pitch, width * kSize, height)}})) return kInvalidValue;
  return real(to, pitch, value, width, height, stream);
}

template Result OnCopyRows(const Real&, const Copy2D*);
template Result OnCopyRows(const Real&, const Copy3D*);
template Result OnCopyRowsAsync(const Real&, const Copy2D*, Handle);
template Result OnCopyRowsAsync(const Real&, const Copy3D*, Handle);
template Result OnSet<1>(const Real&, Handle, Word, size_t, Word);
template Result OnSet<2>(const Real&, Handle, Word, size_t, Word);
template Result OnSet<4>(const Real&, Handle, Word, size_t, Word);
template Result OnSetRows<1>(const Real&, Handle, size_t, Word, size_t, size_t, Word);
template Result OnSetRows<2>(const Real&, Handle, size_t, Word, size_t, size_t, Word);
template Result OnSetRows<4>(const Real&, Handle, size_t, Word, size_t, size_t, Word);

}  // namespace jdbg::recorder
