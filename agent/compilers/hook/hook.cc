// Preloaded into each process of a build. One that may be a compiler becomes `jdbg-agent compile`
// before its main() begins. A wrapper on PATH would miss the many projects that name
// /usr/local/cuda/bin/nvcc, and NVCC_APPEND_FLAGS can take no flag away.

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace {

bool MayBeCompiler(const char* name) {
  return strcmp(name, "nvcc") == 0 || strstr(name, "gcc") != nullptr ||
         strstr(name, "g++") != nullptr || strstr(name, "clang") != nullptr;
}

// glibc gives a constructor the arguments of main().
[[gnu::constructor]] void Redirect(int count, char** arguments, char** environment) {
  char* const agent = getenv("JDBG_COMPILER_HOOK");
  char path[PATH_MAX];
  const ssize_t size = agent == nullptr ? 0 : readlink("/proc/self/exe", path, sizeof path - 1);
  if (size <= 0) return;
  path[size] = '\0';
  if (!MayBeCompiler(strrchr(path, '/') + 1)) return;
  char command[] = "compile";
  auto** const words = static_cast<char**>(__builtin_alloca((count + 4) * sizeof(char*)));
  words[0] = agent;
  words[1] = command;
  words[2] = path;
  for (int i = 0; i <= count; ++i) words[3 + i] = arguments[i];
  execve(agent, words, environment);
}

}  // namespace
