#ifndef JDBG_AGENT_FILES_CONTENT_RECEIVER_H_
#define JDBG_AGENT_FILES_CONTENT_RECEIVER_H_

#include <optional>
#include <string>
#include <vector>

#include "base/digest.h"
#include "base/packing.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg::agent {

struct IncomingFile {
  const v1::FileEntry* entry;
  // It may hold the first part already.
  std::string place;
  // Empty when there is none.
  std::string base;
};

// Puts files together from their pieces, one after another, and checks each against its digest.
// Its memory does not depend on their sizes.
class ContentReceiver {
 public:
  // The files must outlive this.
  explicit ContentReceiver(const std::vector<IncomingFile>& files) : files_(files) {}

  // Gives back the room that it has reserved for the rest of an incomplete file.
  ~ContentReceiver();

  absl::Status Add(const v1::Piece& piece);
  // Fails unless every file is whole.
  absl::Status Finish();

 private:
  struct Current {
    Fd file;
    Fd base;
    Digest hash;
    uint64_t size = 0;
  };

  absl::Status OpenCurrent();
  absl::Status SkipWholeFiles();
  absl::Status RequireIncompleteFile();
  absl::Status Append(absl::string_view data);
  absl::Status ReadBase(uint64_t offset, size_t size, std::string& bytes);
  absl::Status Copy(const v1::Piece::Range& range);

  const std::vector<IncomingFile>& files_;
  size_t index_ = 0;
  std::optional<Current> current_;
  ZstdDecompressor stream_;
  ZstdDecompressor patches_;
  std::string prefix_;
  std::string buffer_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_CONTENT_RECEIVER_H_
