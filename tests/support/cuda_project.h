#ifndef JDBG_TESTS_SUPPORT_CUDA_PROJECT_H_
#define JDBG_TESTS_SUPPORT_CUDA_PROJECT_H_

#include <string>

#include "tests/support/workspace.h"

namespace jdbg::test {

// A test that builds kernels with the real nvcc, for a GPU that is made up.
class CudaProject : public Workspace {
 protected:
  CudaProject() {
    PretendGpu("8.7");
    const std::string chosen = GetEnv("CUDACXX");
    nvcc_ =
        FindExecutable(chosen.empty() ? "nvcc" : chosen, GetEnv("PATH") + ":/usr/local/cuda/bin")
            .value();
    environment_["PATH"] += ":" + nvcc_.parent_path().string();
    Write("work/k.cu",
          "__global__ void kernel(int* out) { *out = 1; }\nint main() { return 0; }\n");
  }

  void WriteCmake(const std::string& lines) const {
    Write(folder_ / "CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\n" + lines);
  }

  // As in "sm_87 -G": each cubin and PTX, and whether it can be stepped.
  std::string GpuCode(const Path& file) const {
    return Shell("dump() { " + CachePath("cuda-gdb/bin/cuobjdump").string() + " $1 '" +
                 file.string() + R"sh('; }
        echo $(dump --list-elf | grep -o 'sm_[0-9]*' | sort -u) $(dump --list-ptx 2>&1 | grep -o '^PTX') \
            $(dump --dump-elf | grep '\.debug_info' >/dev/null && echo -G))sh")
        .out;
  }

  Path nvcc_;
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_CUDA_PROJECT_H_
