// Uses the stand-in driver, to which it is linked, in the way that its argument names. Tests find
// its lines by their comments.

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "driver.h"

namespace {

// scale(float*, int, float) and shift(float*, int, float).
constexpr const char* kScale = "_Z5scalePfif";
constexpr const char* kShift = "_Z5shiftPfif";

Handle data = 0;

// Its array has a size that only the run knows, so it is unwound by the frame pointer.
[[gnu::noinline]] int Scale(Handle address, int count, unsigned threads = 32,
                            const char* kernel = kScale) {
  float factor = 0.5F;
  auto** const parameters = static_cast<void**>(__builtin_alloca((3 + count % 2) * sizeof(void*)));
  parameters[0] = &address, parameters[1] = &count, parameters[2] = &factor;
  Handle function = 0;
  cuModuleGetFunction(&function, 0, kernel);
  return cuLaunchKernel(function, 4, 1, 1, threads, 1, 1, 0, 0, parameters, nullptr);  // launch
}

void* Work(void* /*nothing*/) {
  for (int i = 0; i < 20'000; ++i) {
    Handle scratch = 0;
    cuMemAlloc_v2(&scratch, 16);
    Scale(scratch, i);  // work
    cuMemFree_v2(scratch);
  }
  return nullptr;
}

void RunThreads() {
  pthread_t threads[4];
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, Work, nullptr);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

void RunOnAnotherStack() {
  static char stack[1 << 16];
  static ucontext_t back;
  static ucontext_t there;
  getcontext(&there);
  there.uc_stack = {stack, 0, sizeof stack};
  there.uc_link = &back;
  makecontext(
      &there, [] { printf("%d\n", Scale(data, 5)); }, 0);  // coroutine
  swapcontext(&back, &there);
}

// Is refused at more places than the recorder has room for, each time with a kernel that has run.
template <int kPlaces>
void FillRefusals() {
  Scale(data, kPlaces, 2048);
  if constexpr (kPlaces > 1) FillRefusals<kPlaces - 1>();
}

void PassAStruct() {
  Handle inside[] = {7, data + 8};
  void* parameters[] = {&data, inside};
  Handle function = 0;
  cuModuleGetFunction(&function, 0, "blend");
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, nullptr);
}

// What the recorder's own dlsym must not change.
int CheckLookUps() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  const bool finds_the_next =
      dlsym(RTLD_NEXT, "cuFuncGetParamInfo") == dlsym(driver, "cuFuncGetParamInfo");
  // Counted from the recorder, the next of this name would be glibc's.
  const bool counts_from_here = dlsym(RTLD_NEXT, "dlclose") == dlsym(RTLD_DEFAULT, "dlclose");
  const bool lacks_what_is_missing =
      dlsym(RTLD_DEFAULT, "cuMemMap") == nullptr && dlerror() != nullptr &&
      dlsym(driver, "cuLaunchKernelEx") == nullptr && dlerror() != nullptr;
  void* function = nullptr;
  void* future = nullptr;
  cuGetProcAddress_v2("cuMemFree", &function, 13000, 0, nullptr);
  cuGetProcAddress_v2("cuMemFree", &future, 99000, 0, nullptr);
  Dl_info owner{};
  dladdr(future, &owner);
  printf("%d %d %d %d\n", finds_the_next, counts_from_here, lacks_what_is_missing,
         future != function && strstr(owner.dli_fname, "libcuda") != nullptr);
  return 0;
}

}  // namespace

int main(int /*count*/, char** words) {
  const auto is = [&](const char* mode) { return strcmp(words[1], mode) == 0; };
  if (is("look-up")) return CheckLookUps();
  cuMemAlloc_v2(&data, 4000);  // allocate
  Scale(data, 1);
  cuCtxSynchronize();
  if (is("fork") && fork() != 0) return wait(nullptr) < 0 ? 1 : 0;
  if (is("freed")) cuMemFree_v2(data);                // free
  if (is("freed") || is("fork")) Scale(data, -1000);  // second
  if (is("host")) Scale(reinterpret_cast<Handle>(words), 2);
  if (is("threads")) RunThreads();
  if (is("coroutine")) RunOnAnotherStack();
  if (is("struct")) PassAStruct();
  if (is("late")) FillRefusals<140>();
  if (is("refused") || is("late")) Scale(data, 3, 2048, kShift);  // refused
  if (is("smaller") && Scale(data, 3, 2048, kShift) != 0) Scale(data, 4, 1024, kShift);
  if (is("other") && Scale(data, 3, 2048, kShift) != 0) Scale(data, 3);
  if (is("crash")) *reinterpret_cast<volatile int*>(strlen(words[1])) = 1;  // NOLINT // crash
  cuCtxSynchronize();
  return 0;
}
