// Passes samples through a stage that it loads at run time, as a robot's pipeline does.
// Usage: pipeline PLUGIN WEIGHTS SAMPLES

#include <dlfcn.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include "stage.h"

namespace {

std::vector<float> ReadNumbers(const char* path) {
  std::ifstream file(path);
  return {std::istream_iterator<float>(file), {}};
}

int Fail(const char* reason) {
  std::fprintf(stderr, "pipeline: %s\n", reason);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return Fail("give a plugin, a file of weights and a file of samples");
  const std::vector<float> weights = ReadNumbers(argv[2]);
  std::vector<float> samples = ReadNumbers(argv[3]);
  if (weights.empty() || samples.empty()) return Fail("a file is missing, or has no numbers");
  std::printf("Read %zu weights and %zu samples\n", weights.size(), samples.size());

  void* const plugin = dlopen(argv[1], RTLD_NOW);
  void* const entry = plugin != nullptr ? dlsym(plugin, "RunStage") : nullptr;
  if (entry == nullptr) return Fail(dlerror());
  std::printf("Loaded %s\n", argv[1]);

  const char* const failure = reinterpret_cast<decltype(&RunStage)>(entry)(
      samples.data(), static_cast<int>(samples.size()), weights.data(),
      static_cast<int>(weights.size()));
  if (failure != nullptr) return Fail(failure);
  std::ofstream results("results.txt");
  for (const float sample : samples) results << sample << "\n";
  std::printf("Wrote results.txt; the last is %g\n", samples.back());
  return 0;
}
