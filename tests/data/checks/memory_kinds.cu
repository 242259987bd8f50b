// One bug in one kind of memory. Usage: memory_kinds KIND BUG.
#include <string>
__global__ void put(float* at, long index) { at[index] = 1; }  // WRITE
__global__ void get(const float* at, long index, float* out) { *out = at[index]; }  // READ
int main(int, char** words) {
  const std::string kind = words[1], bug = words[2];
  float *data, *out; size_t pitch; cudaStream_t s;
  cudaStreamCreate(&s); cudaMalloc(&out, 4);
  long count = 1000;
  if (kind == "device") cudaMalloc(&data, 4000);  // device
  if (kind == "pitched") cudaMallocPitch(&data, &pitch, 400, 10), count = pitch * 10 / 4;  // pitched
  if (kind == "async") cudaMallocAsync(&data, 4000, s);  // async
  if (kind == "mapped") cudaHostAlloc(&data, 4000, cudaHostAllocMapped);  // mapped
  if (kind == "managed") cudaMallocManaged(&data, 4000);  // managed
  put<<<1, 1, 0, s>>>(data, 0);
  cudaStreamSynchronize(s);
  if (bug == "freed") kind == "async" ? cudaFreeAsync(data, s) : kind == "mapped" ? cudaFreeHost(data) : cudaFree(data);
  if (bug == "read") get<<<1, 1, 0, s>>>(data, count + 200, out);  // LAUNCH read
  if (bug == "write") put<<<1, 1, 0, s>>>(data, count);  // LAUNCH write
  if (bug == "before") put<<<1, 1, 0, s>>>(data, -1);  // LAUNCH before
  if (bug == "freed") put<<<1, 1, 0, s>>>(data, 3);  // LAUNCH freed
  cudaStreamSynchronize(s);
}
