// Fuzzes the target that the working folder is named after, from the folder `corpus` in it.

#include <cstdint>

#include "base/files.h"
#include "tests/fuzz/targets.h"

namespace {

bool (*read_input)(absl::string_view) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  for (const jdbg::fuzz::Target& target : jdbg::fuzz::AllTargets()) {
    if (std::filesystem::current_path().filename() != target.name) continue;
    read_input = target.read;
    int number = 0;
    for (const std::string& seed : target.seeds()) {
      jdbg::ReplaceFile("corpus/seed-" + std::to_string(++number), seed).IgnoreError();
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  read_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
