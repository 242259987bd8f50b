#include "recorder/preload/cpu_scan.h"

#include <algorithm>
#include <cstdlib>

#include "recorder/preload/driver_calls.h"
#include "recorder/preload/host_process.h"

namespace jdbg::recorder {

template <typename Visit>
bool CpuScan::ForEachMark(const RealBuffer& buffer, Handle stream, const Visit& visit) {
  const uint64_t magnitude = buffer.magnitude();
  const uint64_t infinity = buffer.infinity();
  for (uint64_t index = 0; index < buffer.count;) {
    const size_t bytes = std::min<uint64_t>((buffer.count - index) * buffer.size, copy_.size());
    if (driver::copy_to_host(copy_.data(), buffer.address + index * buffer.size, bytes, stream) !=
            0 ||
        driver::wait_for_stream(stream) != 0)
      return false;
    const auto start = reinterpret_cast<uintptr_t>(copy_.data());
    for (uintptr_t at = start; at < start + bytes; at += buffer.size, ++index) {
      const uint64_t bits = buffer.size == 4   ? Peek<uint32_t>(at)
                            : buffer.size == 2 ? Peek<uint16_t>(at)
                                               : Peek<uint64_t>(at);
      if ((bits & magnitude) > infinity) {
        visit(index, bits >= buffer.integer_nan() ? 2 : 1, FindingKind::kNan);
      } else if ((bits & magnitude) == infinity) {
        visit(index, 3, bits == infinity ? FindingKind::kInfinity : FindingKind::kNegativeInfinity);
      }
    }
  }
  return true;
}

bool CpuScan::Mark(RealBuffers buffers, Handle stream) {
  uint64_t total = 0;
  for (const RealBuffer& buffer : buffers) total += buffer.count;
  std::free(marks_);
  marks_ = static_cast<uint8_t*>(std::calloc(total / 4 + 1, 1));
  uint64_t before = 0;
  const auto store = [&](uint64_t index, int mark, FindingKind /*kind*/) {
    marks_[(before + index) / 4] |= mark << (before + index) % 4 * 2;
  };
  for (const RealBuffer& buffer : buffers) {
    if (marks_ == nullptr || !ForEachMark(buffer, stream, store)) return false;
    before += buffer.count;
  }
  return true;
}

std::optional<Finding> CpuScan::Compare(RealBuffers buffers, Handle stream, uint64_t launch) {
  Finding finding{.first_launch = launch, .last_launch = launch};
  uint64_t before = 0;
  const auto compare = [&](uint64_t index, int mark, FindingKind kind) {
    const int old = marks_[(before + index) / 4] >> (before + index) % 4 * 2 & 3;
    if (mark == old || finding.count++ != 0) return;
    finding.kind = kind;
    finding.place = index;
  };
  for (const RealBuffer& buffer : buffers) {
    finding.argument = buffer.argument;
    if (!ForEachMark(buffer, stream, compare)) break;
    if (finding.count != 0) return finding;
    before += buffer.count;
  }
  return std::nullopt;
}

}  // namespace jdbg::recorder
