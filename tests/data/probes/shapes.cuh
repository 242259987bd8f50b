#pragma once
#define CHECK_INDEX(i) if ((i) < 0) return 0
#define GRID_LOOP(i, n) for (int i = threadIdx.x; i < (n); i += blockDim.x)
#define HELPER __host__ __device__ inline
#define UNROLL _Pragma("unroll")

template <typename T, int kScale = (2 > 1)>
__device__ __forceinline__ T clamped(T value, T low) {
  if (value < low) return low;  // PROBE
  else if (value > low * 9)  // PROBE
    return low * 9;  // PROBE
  return value * kScale;  // PROBE
}

HELPER float twice(float value) {
  CHECK_INDEX(value);  // PROBE
  return 2 * value;  // PROBE
}

struct __align__(8) Pair {
  __device__ Pair(float a) : first{a}, second(a) {
    second += 1;  // PROBE
  }
  __device__ float operator()(int i) const { return i ? first : second; }  // PROBE
  float first, second;
};
