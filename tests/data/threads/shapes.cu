// Optimised faults of many shapes. The argument names one. In each, few threads are guilty, and
// they are seldom the first of their warp.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>

#include <cub/cub.cuh>
#include <string>
#include <vector>

constexpr int kCount = 256, kFar = 1 << 30;
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define SHAPE(name) extern "C" __global__ void name(float* out, const float* in, const int* at, int n, long far)

SHAPE(gather) { out[INDEX] = in[at[INDEX]]; }
SHAPE(gather_float4) {
  const float4 box = reinterpret_cast<const float4*>(in)[at[INDEX]];
  out[INDEX] = (box.z - box.x) * (box.w - box.y);
}
SHAPE(gather_double) { out[INDEX] = reinterpret_cast<const double*>(in)[at[INDEX]] * 0.5; }
SHAPE(gather_byte) { out[INDEX] = reinterpret_cast<const unsigned char*>(in)[at[INDEX] * 7L]; }
SHAPE(gather_twice) { out[INDEX] = in[at[at[INDEX]]]; }
SHAPE(gather_pair) { out[INDEX] = in[at[INDEX]] - in[at[INDEX] + 1]; }
SHAPE(gather_half) { out[INDEX] = __half2float(reinterpret_cast<const __half*>(in)[at[INDEX]]) + at[INDEX]; }
SHAPE(scatter) { out[at[INDEX]] = in[INDEX]; }
SHAPE(scatter_update) { out[at[INDEX]] += in[INDEX]; }
SHAPE(scatter_then_work) {
  out[at[INDEX]] = 1;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += sinf(in[i]);
  out[INDEX] = sum;
}
SHAPE(computed_read) { out[INDEX] = in[INDEX + (INDEX == n - 77 ? far : 0)] * 2; }
SHAPE(computed_stride) { out[INDEX] = in[(INDEX / (n - 3)) * far + INDEX]; }
SHAPE(unsigned_below_zero) { out[INDEX] = in[(INDEX ^ 13) - 1] + in[INDEX]; }
SHAPE(branch_read) {
  float value = 1;
  if (threadIdx.x % 3 != 1) value = sqrtf(in[at[INDEX]]);
  out[INDEX] = value;
}
SHAPE(branch_write) {
  if (threadIdx.x & 1) {
    out[at[INDEX]] = expf(in[INDEX]);
  } else {
    out[INDEX] = logf(in[INDEX]);
  }
  __syncthreads();
  out[INDEX] += 1;
}
SHAPE(early_return) {
  if (INDEX >= n - 20 || in[INDEX] < 0) return;
  out[INDEX] = in[at[INDEX]] + 1;
}
SHAPE(loop_sum) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += in[at[i]];
  out[INDEX] = sum;
}
SHAPE(loop_write) {
  for (int i = INDEX; i < n; i += gridDim.x * blockDim.x) out[at[i]] = i;
}
SHAPE(loop_column) {
  const float* row = in + threadIdx.x;
  const long step = INDEX == 141 ? far : 1;
  float sum = 0;
  for (int i = 0; i < n; ++i, row += step) sum += *row;
  out[INDEX] = sum;
}
SHAPE(loop_ragged) {
  float sum = 0;
  for (int i = 0; i <= threadIdx.x % 5; ++i) sum += in[at[INDEX] + i];
  out[INDEX] = sum;
}
SHAPE(list_walk) {
  int steps = 0;
  for (int node = INDEX; node != 0 && steps < n; ++steps) node = at[node] / 2;
  out[INDEX] = steps;
}
SHAPE(atomic_add) { atomicAdd(&out[at[INDEX]], in[INDEX]); }
SHAPE(atomic_result) { out[INDEX] = atomicMax(reinterpret_cast<int*>(out) + at[INDEX], n); }
SHAPE(atomic_swap_loop) {
  int* const slot = reinterpret_cast<int*>(out) + at[INDEX];
  for (int old = 0, seen; (seen = atomicCAS(slot, old, old + 1)) != old;) old = seen;
}
SHAPE(atomic_shared) {
  __shared__ int bins[kCount];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[at[INDEX] % 100'003], 2 + INDEX);
  __syncthreads();
  out[INDEX] = bins[threadIdx.x];
}
SHAPE(shared_read) {
  __shared__ float table[64];
  table[threadIdx.x] = in[INDEX];
  __syncthreads();
  out[INDEX] = table[INDEX == n - 99 ? far >> 18 : threadIdx.x ^ 1];
}
SHAPE(local_table) {
  float table[32];
  for (int i = 0; i < 32; ++i) table[i] = in[i];
  out[INDEX] = table[INDEX == n - 58 ? -(far >> 18) : threadIdx.x % 32];
}
SHAPE(misaligned_vector) {
  const float2 pair = *reinterpret_cast<const float2*>(in + INDEX * 2 + (INDEX == n - 37));
  out[INDEX] = pair.x + pair.y;
}
SHAPE(null_row) {
  const float* const row = at[INDEX] == kFar ? nullptr : in;
  out[INDEX] = row[threadIdx.x];
}
__device__ __noinline__ float Fetch(const float* from, int index) { return from[index] * index; }
SHAPE(in_a_call) { out[INDEX] = Fetch(in, at[INDEX]) + Fetch(in, 3); }
SHAPE(after_shuffle) { out[INDEX] = in[__shfl_xor_sync(~0U, at[INDEX], 5)] + at[INDEX]; }
SHAPE(async_copy) {
  __shared__ float tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[at[INDEX]], sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[INDEX] = tile[63 - threadIdx.x];
}
SHAPE(matrix_load) {
  __shared__ __align__(16) __half tile[64 * 8];
  tile[threadIdx.x] = in[INDEX];
  __syncthreads();
  const unsigned row = __cvta_generic_to_shared(tile + (INDEX == n - 51 ? far >> 16 : threadIdx.x * 8));
  unsigned a, b, c, d;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(row));
  out[INDEX] = a + b + c + d;
}
SHAPE(image_remap) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * 16 + x] = in[at[y * 16 + x] + x] * 0.25f + x;
}
SHAPE(image_pitch) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const char* const row = reinterpret_cast<const char*>(in) + max(x + y - 29, 0) * far * 4;
  out[y * 16 + x] = reinterpret_cast<const float*>(row)[x];
}
SHAPE(image_stencil) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int j = 0; j < 3; ++j)
    for (int i = 0; i < 3; ++i) sum += in[(y + j) * 16 + x + i + (x + i == 17 && y + j == 17 ? far : 0)];
  out[y * 16 + x] = sum / 9;
}
SHAPE(volume_read) {
  const int z = blockIdx.z * blockDim.z + threadIdx.z, cell = (z * 4 + threadIdx.y) * 4 + threadIdx.x;
  out[cell] = in[cell + (z * threadIdx.y * threadIdx.x == 135 ? far : 0)];
}
SHAPE(volume_write) {
  const int z = blockIdx.z * blockDim.z + threadIdx.z, cell = (z * 4 + threadIdx.y) * 4 + threadIdx.x;
  out[at[cell]] = z;
}

struct Lookup {
  __device__ float operator()(int index) const { return from[index]; }
  const float* from;
};

int main(int, char** words) {
  const std::string shape = words[1];
  std::vector<int> order(kCount);
  for (int i = 0; i < kCount; ++i) order[i] = i * 7 % kCount;
  order[0] = order[1];
  order[173] = kFar;
  float *out, *in;
  int* at;
  cudaMalloc(&out, 8192), cudaMalloc(&in, 8192), cudaMalloc(&at, kCount * sizeof(int));
  cudaMemcpy(at, order.data(), kCount * sizeof(int), cudaMemcpyHostToDevice);
  std::vector<float> values(2048, 1.5f);
  cudaMemcpy(in, values.data(), 8192, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, 8192);
  dim3 grid(4), block(64);
  if (shape.rfind("image", 0) == 0) grid = {2, 2}, block = {8, 8};
  if (shape.rfind("volume", 0) == 0) grid = {1, 1, 4}, block = {4, 4, 4};
  if (shape == "loop_write") grid = 1;
#define RUN(name) if (shape == #name) name<<<grid, block>>>(out, in, at, kCount, kFar)
  RUN(gather); RUN(gather_float4); RUN(gather_double); RUN(gather_byte); RUN(gather_twice);
  RUN(gather_pair); RUN(gather_half); RUN(scatter); RUN(scatter_update); RUN(scatter_then_work);
  RUN(computed_read); RUN(computed_stride); RUN(unsigned_below_zero); RUN(branch_read);
  RUN(branch_write); RUN(early_return); RUN(loop_sum); RUN(loop_write); RUN(loop_column);
  RUN(loop_ragged); RUN(list_walk); RUN(atomic_add); RUN(atomic_result); RUN(atomic_swap_loop);
  RUN(atomic_shared); RUN(shared_read); RUN(local_table); RUN(misaligned_vector); RUN(null_row);
  RUN(in_a_call); RUN(after_shuffle); RUN(async_copy); RUN(matrix_load); RUN(image_remap);
  RUN(image_pitch); RUN(image_stencil); RUN(volume_read); RUN(volume_write);
  if (shape == "thrust_gather") thrust::gather(thrust::device, at, at + kCount, in, out);
  if (shape == "thrust_scatter") thrust::scatter(thrust::device, in, in + kCount, at, out);
  if (shape == "thrust_transform") thrust::transform(thrust::device, at, at + kCount, out, Lookup{in});
  if (shape == "cub_reduce") {
    size_t bytes = 4096;
    cub::DeviceReduce::Sum(out + 1024, bytes, thrust::make_permutation_iterator(in, at), out, kCount);
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
