#include "client/lib/deploy/patcher.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "base/chunks.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

// The most that one piece stands for, but for the chunk that fills it.
constexpr uint64_t kPieceBytes = uint64_t{2} << 20;
// So much the same means that an edit is over.
constexpr uint64_t kLongRunBytes = uint64_t{96} << 10;
// Its square still fits.
constexpr uint64_t kMaxUnmatchedBytes = uint64_t{1} << 30;

// Finds the base's chunks by their hashes. Cutting takes four times as long as comparing, so a copy
// of the base is cut only where it is asked for.
class BaseIndex {
 public:
  explicit BaseIndex(const KnownBase& base) : base_(base) {
    uint64_t offset = 0;
    const v1::Signature& signature = base.signature;
    for (int i = 0; i < std::min(signature.sizes_size(), signature.hashes_size()); ++i) {
      chunks_.emplace(signature.hashes(i), offset);
      offset += signature.sizes(i);
    }
  }

  absl::Status Cover(uint64_t begin, uint64_t end) {
    const size_t chunk_size = ChunkSizeFor(base_.size);
    const uint64_t span = 48 * chunk_size;
    for (uint64_t at = begin / span * span; at < std::min(end, base_.size); at += span) {
      if (!covered_.insert(at).second) continue;
      uint64_t offset = at;
      RETURN_IF_ERROR(
          ForEachChunk(base_.copy.get(), at, at + span, chunk_size, [&](const Chunk& chunk) {
            chunks_.emplace(chunk.hash, std::exchange(offset, offset + chunk.bytes.size()));
            return true;
          }));
    }
    return absl::OkStatus();
  }

  // Of several alike, the nearest to `near`.
  std::optional<uint64_t> Find(uint64_t hash, uint64_t near) const {
    const auto after = chunks_.lower_bound({hash, near});
    std::optional<uint64_t> nearest;
    if (after != chunks_.end() && after->first == hash) nearest = after->second;
    if (after == chunks_.begin() || std::prev(after)->first != hash) return nearest;
    const uint64_t before = std::prev(after)->second;
    return nearest && *nearest - near <= near - before ? *nearest : before;
  }

 private:
  const KnownBase& base_;
  // Each chunk's hash and offset.
  std::set<std::pair<uint64_t, uint64_t>> chunks_;
  std::set<uint64_t> covered_;
};

class Patcher {
 public:
  Patcher(int file, uint64_t begin, const KnownBase& base, PieceWriter& out)
      : file_(file), base_(base), index_(base), out_(out), done_(begin), expected_(begin) {}

  absl::Status Run(uint64_t end) {
    for (uint64_t before = UINT64_MAX; done_ != before;) {
      before = done_;
      if (base_.copy.valid()) RETURN_IF_ERROR(CopyWhileAlike(end));
      absl::Status status;
      RETURN_IF_ERROR(
          ForEachChunk(file_, done_, end, ChunkSizeFor(base_.size), [&](const Chunk& chunk) {
            status = AddChunk(chunk);
            return status.ok() && (!base_.copy.valid() || copy_size_ < kLongRunBytes);
          }));
      RETURN_IF_ERROR(status);
    }
    return Flush();
  }

 private:
  // Most of a rebuilt program follows on from what came before it.
  absl::Status CopyWhileAlike(uint64_t end) {
    while (true) {
      RETURN_IF_ERROR(ReadAt(file_, done_, std::min<uint64_t>(end - done_, kReadSize), block_));
      RETURN_IF_ERROR(ReadAt(base_.copy.get(), expected_, block_.size(), prefix_));
      if (block_.empty() || block_ != prefix_) return absl::OkStatus();
      RETURN_IF_ERROR(Add(block_, expected_));
    }
  }

  absl::Status AddChunk(const Chunk& chunk) {
    if (base_.copy.valid()) {
      RETURN_IF_ERROR(ReadAt(base_.copy.get(), expected_, chunk.bytes.size(), prefix_));
      if (prefix_ == chunk.bytes) return Add(chunk.bytes, expected_);
      // The longer nothing is found, the farther it is looked for.
      const uint64_t reach = kLongRunBytes + unmatched_ * (1 + unmatched_ / kLongRunBytes);
      RETURN_IF_ERROR(index_.Cover(expected_ - std::min(expected_, reach), expected_ + reach));
    }
    return Add(chunk.bytes, index_.Find(chunk.hash, expected_));
  }

  // `offset` is where the base has the bytes, if it does.
  absl::Status Add(absl::string_view bytes, std::optional<uint64_t> offset) {
    const bool continues = offset ? copy_size_ > 0 && *offset == expected_ : !changed_.empty();
    if (!continues || copy_size_ + changed_.size() >= kPieceBytes) {
      RETURN_IF_ERROR(Flush());
      start_ = expected_ = offset.value_or(expected_);
    }
    if (offset) {
      copy_size_ += bytes.size();
    } else {
      changed_.append(bytes.data(), bytes.size());
    }
    unmatched_ = offset ? 0 : std::min(unmatched_ + bytes.size(), kMaxUnmatchedBytes);
    expected_ += bytes.size();
    done_ += bytes.size();
    return absl::OkStatus();
  }

  absl::Status Flush() {
    if (copy_size_ > 0) return out_.AddCopy(start_, std::exchange(copy_size_, 0));
    if (changed_.empty()) return absl::OkStatus();
    absl::Status status = base_.copy.valid() ? AddPatch() : out_.AddBytes(changed_);
    changed_.clear();
    return status;
  }

  absl::Status AddPatch() {
    // An edit moves what follows it.
    const uint64_t margin = (16 << 10) + changed_.size() / 8;
    const uint64_t from = std::min(start_ - std::min(start_, margin), base_.size);
    const size_t size = std::min(changed_.size() + 2 * margin, kMaxPatchPrefixBytes);
    RETURN_IF_ERROR(ReadAt(base_.copy.get(), from, size, prefix_));
    return prefix_.empty() ? out_.AddBytes(changed_) : out_.AddPatch(changed_, from, prefix_);
  }

  const int file_;
  const KnownBase& base_;
  BaseIndex index_;
  PieceWriter& out_;
  // How far it has got in the file, and in the base.
  uint64_t done_;
  uint64_t expected_;
  // The piece under way is a copy or changed bytes, and stands for the base from `start_`.
  uint64_t start_ = 0;
  uint64_t copy_size_ = 0;
  std::string changed_;
  uint64_t unmatched_ = 0;
  std::string block_;
  std::string prefix_;
};

}  // namespace

absl::Status WritePatched(int file, uint64_t begin, uint64_t end, const KnownBase& base,
                          PieceWriter& out) {
  return Patcher(file, begin, base, out).Run(end);
}

}  // namespace jdbg
