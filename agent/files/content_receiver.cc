#include "agent/files/content_receiver.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

absl::Status Mismatch(const v1::FileEntry& entry) {
  return absl::DataLossError(entry.path() + " changed while it was sent\nDeploy again.");
}

}  // namespace

ContentReceiver::~ContentReceiver() {
  if (current_) std::ignore = ftruncate(current_->file.get(), static_cast<off_t>(current_->size));
}

absl::Status ContentReceiver::OpenCurrent() {
  ASSIGN_OR_RETURN(Fd file, OpenFile(files_[index_].place, O_RDWR | O_CREAT | O_APPEND, 0600));
  // Writing into reserved room is faster. A disk that cannot reserve it fails at the write.
  if (const uint64_t size = files_[index_].entry->size(); size > kFilePartBytes) {
    fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
  }
  Current& current = current_.emplace(Current{std::move(file)});
  for (uint64_t left = Lstat(files_[index_].place).st_size; left > 0; left -= buffer_.size()) {
    RETURN_IF_ERROR(ReadAt(current.file.get(), current.size, kFilePartBytes, buffer_));
    if (buffer_.empty()) break;
    current.hash.Add(buffer_);
    current.size += buffer_.size();
  }
  return absl::OkStatus();
}

absl::Status ContentReceiver::SkipWholeFiles() {
  for (; index_ < files_.size(); ++index_) {
    const IncomingFile& incoming = files_[index_];
    if (!current_) RETURN_IF_ERROR(OpenCurrent());
    if (current_->size < incoming.entry->size()) break;
    if (current_->hash.Finish() != incoming.entry->digest()) {
      unlink(incoming.place.c_str());
      return Mismatch(*incoming.entry);
    }
    current_.reset();
  }
  return absl::OkStatus();
}

absl::Status ContentReceiver::RequireIncompleteFile() {
  RETURN_IF_ERROR(SkipWholeFiles());
  if (current_) return absl::OkStatus();
  return absl::InvalidArgumentError("more content arrived than the manifest lists");
}

absl::Status ContentReceiver::Append(absl::string_view data) {
  while (!data.empty()) {
    RETURN_IF_ERROR(RequireIncompleteFile());
    const v1::FileEntry& entry = *files_[index_].entry;
    Current& current = *current_;
    const absl::string_view part =
        data.substr(0, std::min<uint64_t>(data.size(), entry.size() - current.size));
    if (!WriteAll(current.file.get(), part)) return ErrnoError("write " + entry.path());
    current.hash.Add(part);
    current.size += part.size();
    data.remove_prefix(part.size());
  }
  return absl::OkStatus();
}

absl::Status ContentReceiver::ReadBase(uint64_t offset, size_t size, std::string& bytes) {
  RETURN_IF_ERROR(RequireIncompleteFile());
  const IncomingFile& incoming = files_[index_];
  Fd& base = current_->base;
  if (!base.valid()) base = OpenFile(incoming.base, O_RDONLY).value_or(Fd());
  // A program may have changed or removed the base since it was offered.
  const bool is_whole = ReadAt(base.get(), offset, size, bytes).ok() && bytes.size() == size;
  return is_whole ? absl::OkStatus() : Mismatch(*incoming.entry);
}

absl::Status ContentReceiver::Copy(const v1::Piece::Range& range) {
  for (uint64_t done = 0; done < range.size();) {
    const size_t size = std::min<uint64_t>(range.size() - done, 4 * kFilePartBytes);
    RETURN_IF_ERROR(ReadBase(range.offset() + done, size, prefix_));
    RETURN_IF_ERROR(Append(prefix_));
    done += size;
  }
  return absl::OkStatus();
}

absl::Status ContentReceiver::Add(const v1::Piece& piece) {
  const auto append = std::bind_front(&ContentReceiver::Append, this);
  if (piece.has_packed()) return stream_.Add(piece.packed(), append);
  if (piece.has_copy()) return Copy(piece.copy());
  const v1::Piece::Range& prefix = piece.patch().prefix();
  if (!piece.has_patch() || prefix.size() > kMaxPatchPrefixBytes) {
    return absl::InvalidArgumentError("a piece is of no known kind, or its prefix is too long");
  }
  RETURN_IF_ERROR(ReadBase(prefix.offset(), prefix.size(), prefix_));
  patches_.SetPrefix(prefix_);
  return patches_.Add(piece.patch().frame(), append);
}

absl::Status ContentReceiver::Finish() {
  RETURN_IF_ERROR(SkipWholeFiles());
  if (!current_) return absl::OkStatus();
  return absl::InvalidArgumentError("less content arrived than the manifest lists");
}

}  // namespace jdbg::agent
