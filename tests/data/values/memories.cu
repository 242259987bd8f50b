// Each kind of the GPU's memory, with values that are not zero.
#include <cuda_fp16.h>
#include <thrust/device_vector.h>

#include <cstdio>
#include <memory>

namespace robot {
struct Point {
  int x;
  float y[2];
};
}  // namespace robot

template <int kSize>
__global__ void Fill(float* depth, robot::Point* points, float** rows) {
  __shared__ float tile[kSize][kSize], totals[2];
  extern __shared__ int counts[];
  const int i = threadIdx.x;
  tile[i / kSize][i % kSize] = i;
  counts[i] = 2 * i, totals[1] = 5;
  __syncthreads();
  float* row = tile[1];  // SHARED
  const __half half = __float2half(1.5f);
  const float3 place = {1, 2, i == 5 ? 99.0f : 3.0f};
  depth[i] = row[0] + counts[i] - totals[1] - 1;  // STORE
  points[i] = {i, {place.x, __half2float(half)}};
  rows[0] = depth;
}

int main() {
  float *depth, *pinned, *managed;
  float** rows;
  robot::Point* points;
  cudaMalloc(&depth, 64 * sizeof(float));
  cudaMalloc(&points, 64 * sizeof(*points));
  cudaMalloc(&rows, sizeof(*rows));
  cudaMallocHost(&pinned, 4);
  cudaMallocManaged(&managed, 4);
  const std::unique_ptr<float[]> heap(new float[2]{5, 6});
  float* host = heap.get();
  *pinned = 7;
  *managed = 8;
  const std::unique_ptr<float[], void (*)(float*)> owned(depth, [](float*) {});
  Fill<8><<<1, 64, 256>>>(depth, points, rows);
  const thrust::device_vector<int> labels(3, 9);
  cudaDeviceSynchronize();
  float first = 0;  // HOST
  cudaMemcpy(&first, depth, sizeof first, cudaMemcpyDeviceToHost);
  printf("first is %g\n", first);
}
