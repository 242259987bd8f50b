#include "recorder/preload/copy_lengths.h"

#include <algorithm>

#include "recorder/preload/findings.h"
#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

bool ReportIfTooLong(const Real& real, CopyRange range) {
  if (real.guard() == nullptr || range.bytes == 0) return false;
  const std::optional<GuardedBlock> block = real.guard()->FindReaching(range.address);
  if (!block) return false;
  const Handle end = block->address() + block->bytes();
  if (range.address < end && range.bytes <= end - range.address) return false;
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

// The last row needs no room for its pitch.
size_t SpanOfRows(size_t pitch, size_t width, size_t height) {
  return width == 0 || height == 0 ? 0 : (height - 1) * pitch + width;
}

template <typename Side>
CopyRange RangeOfRows(const Side& side, size_t first_row, size_t width, size_t height) {
  const size_t bytes = SpanOfRows(side.pitch, width, height);
  if (bytes == 0 || side.memory == CopyMemory::kArray) return {};
  return {side.memory == CopyMemory::kHost ? side.host : side.device,
          first_row * side.pitch + side.x + bytes};
}

// The least that it can be, for a packed or compressed format.
size_t BytesOfElement(const BatchedCopy3D::Side& side) {
  driver::ArrayShape shape{};
  if (side.kind != BatchedCopy3D::Side::kArray || driver::get_array_shape(&shape, side.memory) != 0)
    return 1;
  // CUarray_format: unsigned and signed integers, then half and float.
  constexpr std::array<std::array<uint8_t, 2>, 8> kSizes = {
      {{0x01, 1}, {0x02, 2}, {0x03, 4}, {0x08, 1}, {0x09, 2}, {0x0a, 4}, {0x10, 2}, {0x20, 4}}};
  for (const auto& [format, bytes] : kSizes) {
    if (format == shape.format) return size_t{bytes} * shape.channels;
  }
  // From UNORM_INT8X1 to SNORM_INT16X4, the format gives the channels too.
  constexpr std::array<uint8_t, 12> kNormalized = {1, 2, 4, 2, 4, 8, 1, 2, 4, 2, 4, 8};
  if (const uint32_t index = shape.format - 0xc0; index < kNormalized.size())
    return kNormalized[index];
  return 1;
}

}  // namespace

bool HasPadding(const Real& real) { return real.guard() != nullptr || IsSanitized(); }

std::optional<size_t> CheckCopyLength(const Real& real, std::initializer_list<CopyRange> ranges) {
  size_t extra = 0;
  for (const CopyRange& range : ranges) {
    if (ReportIfTooLong(real, range)) return std::nullopt;
    if (IsSanitized()) extra = std::max(extra, BytesToLeavePadding(real, range));
  }
  return extra;
}

bool RangesFit(const Real& real, std::initializer_list<CopyRange> ranges) {
  return CheckCopyLength(real, ranges) == size_t{0};
}

bool Fits(const Real& real, const Copy2D& copy) {
  const auto range = [&](const Copy2D::Side& side) {
    return RangeOfRows(side, side.y, copy.width, copy.height);
  };
  return RangesFit(real, {range(copy.to), range(copy.from)});
}

bool Fits(const Real& real, const Copy3D& copy) {
  const auto range = [&](const Copy3D::Side& side) {
    const size_t last_slice = side.z + copy.depth - 1;
    return RangeOfRows(side, last_slice * side.rows_of_slice + side.y, copy.width, copy.height);
  };
  return copy.depth == 0 || RangesFit(real, {range(copy.to), range(copy.from)});
}

bool Fits(const Real& real, const BatchedCopy3D& copy) {
  const size_t element = std::max(BytesOfElement(copy.from), BytesOfElement(copy.to));
  const auto range = [&](const BatchedCopy3D::Side& side) -> CopyRange {
    if (side.kind != BatchedCopy3D::Side::kPointer) return {};
    const size_t rows =
        SpanOfRows(std::max(side.rows_of_slice, copy.height), copy.height, copy.depth);
    return {side.memory,
            SpanOfRows(std::max(side.row_length, copy.width), copy.width, rows) * element};
  };
  return RangesFit(real, {range(copy.to), range(copy.from)});
}

bool Fits(const Real& real, const Set2D& set) {
  return RangesFit(real,
                   {{set.to, SpanOfRows(set.pitch, set.width * set.element_bytes, set.height)}});
}

bool Fits(const Real& real, const AnyNode& node) {
  if (node.kind == AnyNode::kCopy) return Fits(real, node.copy.rows);
  return node.kind != AnyNode::kSet || Fits(real, node.set);
}

}  // namespace jdbg::recorder
