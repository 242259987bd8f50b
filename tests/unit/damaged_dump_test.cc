// A short seeded run of the fuzz target.

#include <random>

#include "base/subprocess.h"
#include "client/faults/dump_explainer.h"
#include "tests/support/sandbox.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace jdbg::test {
namespace {

using DamagedDump = Sandbox;

TEST_F(DamagedDump, IsRefusedOrReadWithoutACrash) {
  setenv("JDBG_NVDISASM", "none", 1);
  const std::string whole =
      RunAndCapture({.arguments = {"tar", "-xOf", SourcePath("tests/data/faults/cores.tar.xz"),
                                   "cores/inlined_header.debug.nvcudmp"}})
          .value()
          .output;
  std::mt19937 random(1);
  int read = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = whole;
    // The user's module and all the tables are in the last part.
    for (int i = 0; i < 200; ++i)
      bytes[bytes.size() - 1 - random() % (bytes.size() / 3)] = static_cast<char>(random());
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    const auto slice = [&](uint64_t offset, uint64_t size) {
      return std::string(Slice(bytes, offset, size));
    };
    read += faults::DumpFile::Open(slice, bytes.size()).ok() ? 1 : 0;
  }
  // Both outcomes must occur, or the damage reaches too little.
  EXPECT_GT(read, 1000);
  EXPECT_LT(read, 1400);
}

}  // namespace
}  // namespace jdbg::test
