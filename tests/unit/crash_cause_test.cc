#include "agent/faults/crash_cause.h"

#include "base/quota.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

std::string CauseAt(uintptr_t address, bool is_tegra = true) {
  const std::vector<agent::Mapping> memory = {
      {0x400000, 0x500000, "r-xp", 0, "/usr/lib/libcuda.so.1.1"},
      {0x1000000, 0x1200000, "---s", 0, "/dmabuf:"},
      {0x2000000, 0x4000000, "---p", 0, ""},
      {0x5000000, 0x5001000, "---p", 0, ""},
      {0x7000000, 0x7800000, "rw-p", 0, "[stack]"}};
  siginfo_t signal{};
  signal.si_signo = SIGSEGV;
  signal.si_code = SEGV_ACCERR;
  signal.si_addr = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return agent::DescribeCrash(signal, memory, is_tegra).likely_cause();
}

TEST(CrashCause, IsNamedOnlyWhereThePatternFits) {
  EXPECT_THAT(CauseAt(0x10), HasSubstr("null pointer"));
  EXPECT_THAT(CauseAt(0x400010), HasSubstr("read-only"));
  EXPECT_THAT(CauseAt(0x1000010), HasSubstr("managed memory while a kernel ran"));
  EXPECT_THAT(CauseAt(0x1000010, /*is_tegra=*/false), Not(HasSubstr("managed")));
  EXPECT_THAT(CauseAt(0x3000000), HasSubstr("pointer from cudaMalloc"));
  EXPECT_THAT(CauseAt(0x5000ff0), HasSubstr("thread's stack"));
  EXPECT_THAT(CauseAt(0x6fffff0), HasSubstr("stack has overflowed"));
  EXPECT_EQ(CauseAt(0x6000000), "");
}

using Quota = Sandbox;

TEST_F(Quota, RemovesTheOldestButNeverTheNewest) {
  auto time = std::filesystem::file_time_type::clock::now();
  for (const char* name : {".running/a", "oldest", "tree/file", "newest"}) {
    Write(Path("dumps") / name, std::string(100, 'x'));
    std::filesystem::last_write_time(At("dumps") / *Path(name).begin(),
                                     time += std::chrono::seconds(1));
  }
  EnforceQuota(At("dumps"), 250);
  EXPECT_THAT(ListFolder(At("dumps")),
              ElementsAre(At("dumps/.running"), At("dumps/newest"), At("dumps/tree")));
  EnforceQuota(At("dumps"), 10);
  EXPECT_THAT(ListFolder(At("dumps")), ElementsAre(At("dumps/.running"), At("dumps/newest")));
}

}  // namespace
}  // namespace jdbg::test
