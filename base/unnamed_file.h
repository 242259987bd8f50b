#ifndef JDBG_BASE_UNNAMED_FILE_H_
#define JDBG_BASE_UNNAMED_FILE_H_

#include "base/files.h"

namespace jdbg {

// A temporary file with no name, so that not even a kill can leave it behind.
class UnnamedFile {
 public:
  static absl::StatusOr<UnnamedFile> Create();

  // This user's processes can open it by this path, for as long as it exists.
  Path path() const;

 private:
  explicit UnnamedFile(Fd file) : file_(std::move(file)) {}

  Fd file_;
};

}  // namespace jdbg

#endif  // JDBG_BASE_UNNAMED_FILE_H_
