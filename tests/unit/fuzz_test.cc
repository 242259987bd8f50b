// A short seeded run of each fuzz target.

#include <random>

#include "tests/fuzz/targets.h"
#include "tests/support/sandbox.h"

namespace jdbg::fuzz {

std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }

namespace {

using Fuzzing = ::testing::TestWithParam<Target>;

TEST_P(Fuzzing, DamagedInputIsRefusedOrReadWithoutACrash) {
  setenv("JDBG_NVDISASM", "none", 1);
  constexpr int kRounds = 1500;
  const std::vector<std::string> seeds = GetParam().seeds();
  std::mt19937 random(1);
  int read = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::string bytes = seeds[round % seeds.size()];
    // A dump has its tables, and the user's module, in its last part.
    const size_t reach = bytes.size() > 100'000 ? bytes.size() / 3 : bytes.size();
    for (size_t i = 0; i <= std::min<size_t>(bytes.size() / 1000, 200); ++i) {
      bytes[bytes.size() - 1 - random() % reach] = static_cast<char>(random());
    }
    if (round % 11 == 0) bytes.resize(random() % bytes.size() >> round % 5 * 4);
    read += GetParam().read(bytes) ? 1 : 0;
  }
  EXPECT_TRUE(
      std::ranges::any_of(seeds, [](const std::string& seed) { return GetParam().read(seed); }));
  // Both outcomes must occur, or the damage reaches too little.
  EXPECT_GT(read, 0);
  EXPECT_LT(read, kRounds);
}

INSTANTIATE_TEST_SUITE_P(Each, Fuzzing, ::testing::ValuesIn(AllTargets()));

}  // namespace
}  // namespace jdbg::fuzz
