#ifndef JDBG_BASE_TEMP_FOLDER_H_
#define JDBG_BASE_TEMP_FOLDER_H_

#include <utility>

#include "base/files.h"

namespace jdbg {

// A new private folder, removed with its contents when this is destroyed.
class TempFolder {
 public:
  static absl::StatusOr<TempFolder> Create(const Path& parent);

  // Owns nothing.
  TempFolder() = default;
  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&& other) noexcept;
  ~TempFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace jdbg

#endif  // JDBG_BASE_TEMP_FOLDER_H_
