#include "tests/support/sandbox.h"

#include <sys/stat.h>

#include "absl/time/clock.h"

namespace jdbg::test {

bool Eventually(const std::function<bool()>& condition, absl::Duration limit) {
  const absl::Time deadline = absl::Now() + limit;
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(10));
  }
  return true;
}

Path Sandbox::Write(const Path& relative, const std::string& content, mode_t mode) const {
  Path file = At(relative);
  EXPECT_OK(MakeFolders(file.parent_path()));
  EXPECT_OK(WriteFileAtomically(file, content));
  chmod(file.c_str(), mode);
  return file;
}

}  // namespace jdbg::test
