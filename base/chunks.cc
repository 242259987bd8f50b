#include "base/chunks.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

namespace jdbg {
namespace {

constexpr size_t kLargestToUsual = 4;

// A random-looking number for each byte, from SplitMix64.
constexpr std::array<uint64_t, 256> kGear = [] {
  std::array<uint64_t, 256> gear{};
  uint64_t state = 0;
  for (uint64_t& number : gear) {
    number = state += 0x9e3779b97f4a7c15;
    number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9;
    number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
    number ^= number >> 31;
  }
  return gear;
}();

// The first half of a usual chunk is skipped unread, which doubles the speed.
size_t FirstCut(absl::string_view bytes, size_t usual_size) {
  const size_t limit = std::min(bytes.size(), kLargestToUsual * usual_size);
  const uint64_t threshold = UINT64_MAX / (usual_size / 2);
  uint64_t rolling = 0;
  for (size_t at = usual_size / 2; at < limit; ++at) {
    rolling = (rolling << 1) + kGear[static_cast<uint8_t>(bytes[at])];
    if (rolling < threshold) return at + 1;
  }
  return limit;
}

}  // namespace

size_t ChunkSizeFor(uint64_t base_size) {
  // That many make a signature of under a megabyte.
  constexpr uint64_t kMostChunks = 65'536;
  return std::bit_ceil(std::clamp<uint64_t>(base_size / kMostChunks, 8 << 10, 1 << 20));
}

absl::Status ForEachChunk(int fd, uint64_t begin, uint64_t end, size_t usual_size,
                          const std::function<bool(const Chunk&)>& visit) {
  const size_t largest = kLargestToUsual * usual_size;
  const size_t window = std::max<size_t>(2 * largest, 128 << 10);
  for (std::string buffer; begin < end;) {
    RETURN_IF_ERROR(ReadAt(fd, begin, std::min<uint64_t>(window, end - begin), buffer));
    const bool is_last = buffer.size() < window;
    for (absl::string_view rest = buffer; is_last ? !rest.empty() : rest.size() >= largest;) {
      const absl::string_view bytes = rest.substr(0, FirstCut(rest, usual_size));
      if (!visit({bytes, XXH3_64bits(bytes.data(), bytes.size())})) return absl::OkStatus();
      rest.remove_prefix(bytes.size());
      begin += bytes.size();
    }
    if (is_last) break;
  }
  return absl::OkStatus();
}

}  // namespace jdbg
