#include "base/unnamed_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"

namespace jdbg {

absl::StatusOr<UnnamedFile> UnnamedFile::Create() {
  const Path folder = std::filesystem::temp_directory_path();
  std::string name = folder / "jdbg-XXXXXX";
  Fd file(mkostemp(name.data(), O_CLOEXEC));
  if (!file.valid()) return ErrnoError("create a file in " + folder.string());
  unlink(name.c_str());
  return UnnamedFile(std::move(file));
}

Path UnnamedFile::path() const { return absl::StrCat("/proc/", getpid(), "/fd/", file_.get()); }

}  // namespace jdbg
