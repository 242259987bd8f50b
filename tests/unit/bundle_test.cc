#include "client/lib/faults/bundle.h"

#include <sys/resource.h>

#include <csignal>

#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using Bundles = Sandbox;

TEST_F(Bundles, OneThatCannotBeWrittenLeavesTheOldOne) {
  const Path file = Write("crashes/b.jdbg", "old");
  std::filesystem::create_symlink(file, At("link"));
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  // The manifest fits, and the tar file does not.
  const rlimit small{.rlim_cur = 1000, .rlim_max = limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  faults::BundleParts parts;
  const absl::Status status = faults::WriteBundle({}, parts, file);
  faults::BundleParts linked_parts;
  const absl::Status through_link = faults::WriteBundle({}, linked_parts, At("link"));
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(std::string(status.message()), HasSubstr("b.jdbg: cannot write the bundle"));
  EXPECT_FALSE(through_link.ok());
  EXPECT_THAT(ListFolder(file.parent_path()), ElementsAre(file));
  EXPECT_EQ(Read("crashes/b.jdbg"), "old");
}

}  // namespace
}  // namespace jdbg::test
