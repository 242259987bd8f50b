#include "base/temp_folder.h"

#include <cstdlib>
#include <string>

namespace jdbg {

absl::StatusOr<TempFolder> TempFolder::Create(const Path& parent) {
  std::string name = parent / "jdbg-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return ErrnoError("create a folder in " + parent.string());
  TempFolder folder;
  folder.path_ = name;
  return folder;
}

TempFolder& TempFolder::operator=(TempFolder&& other) noexcept {
  std::swap(path_, other.path_);
  return *this;
}

TempFolder::~TempFolder() {
  if (!path_.empty()) RemoveTree(path_).IgnoreError();
}

}  // namespace jdbg
