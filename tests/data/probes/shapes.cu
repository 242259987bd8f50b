// Each way to write a statement. A probe must fit every line that is marked, and may fit others.
#include <cuda_fp16.h>
#include "shapes.cuh"
#include "./shapes.cuh"
namespace filters {
enum class Mode { kSum, kMax };
static const char* const kText = R"x(a { raw " string
  ; over // lines )x";

template <typename T>
__global__ void reduce(const T* in,
                       T* out, int n, Mode mode)
{
  extern __shared__ char bytes[];  // PROBE
  T sum = 0, most = in[0];  // PROBE
  /* a comment with a { brace
     and a ; */ int count = 1'000;  // PROBE
  GRID_LOOP(i, n) {  // PROBE
    sum += in[i];  // PROBE
    if (in[i] > most)  // PROBE
      most = in[i];  // PROBE
    else
      continue;  // PROBE
  }
  GRID_LOOP(j, n)  // PROBE
    ++count;  // PROBE
#pragma unroll 2
  for (int k = 0;  // PROBE
       k < 4; ++k)
    for (int m = 0; m < k; ++m) sum += m;  // PROBE
  UNROLL for (int k = 0; k < 2; ++k)  // PROBE
    if (k)  // PROBE
      if (count) sum += '}';  // PROBE
      else sum -= 1;  // PROBE
  switch (mode) {  // PROBE
    case Mode::kSum: *out = sum; break;  // PROBE
    case Mode::kMax:
      *out = clamped(most,  // PROBE
                     T(1));
      break;  // PROBE
    default: ;
  }
  do  // PROBE
    --count;  // PROBE
  while (count > 5);
  while (count < 9) ++count; out[1] = count;  // PROBE
#if defined(OTHER)
  if (n > 1) {
#else
  if (n > 2) {  // PROBE
#endif
    out[2] = \
        sum;
  }
#if 0
  { this never compiles
#endif
  static_assert(__LINE__ == 58, "");  // PROBE
}
}  // namespace filters

namespace {
__global__ void mixed(float* out, __half* small, float3 point) {
  const auto scale = [&](float by) -> float {  // PROBE
    return by * point.x;  // PROBE
  };
  float table[3] = {1, 2,  // PROBE
                    3};
  struct Local { int a; } local{1};  // PROBE
  if (threadIdx.x == 9) goto end;  // PROBE
  out[0] = scale(twice(table[local.a])) + Pair(2)(1);  // PROBE
  __syncthreads();  // PROBE
end:
  small[0] = out[0];  // PROBE
  if constexpr (sizeof(long) == 8) { return; }  // PROBE
}
}  // namespace

template <typename Function> __global__ void each(Function function) { function(threadIdx.x); }  // PROBE

int main() {
  float* data = nullptr;
  const float step = 2;
  filters::reduce<float><<<1, 32>>>(data, data, 1, filters::Mode::kSum);
  filters::reduce<int><<<1, 32>>>(nullptr, nullptr, 1, filters::Mode::kMax);
  mixed<<<1, 32>>>(data, nullptr, {});
  each<<<1, 32>>>([=] __device__(int i) {
    data[i] = 0;  // PROBE
    data[i] += step;  // PROBE
  });
  static_assert(__LINE__ == 91, "");
  return filters::kText[0];
}
