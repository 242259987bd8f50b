// Each reads one address, which follows from its arguments and indices alone. The .sass files beside
// this are nvdisasm's listings of them, for each GPU.
#define KERNEL(name) extern "C" __global__ void name(float* out, const float* in, int n, long far)
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)

KERNEL(row) { *out = in[Y * n + X - 70'000]; }
KERNEL(pitch) { *out = reinterpret_cast<const float*>(reinterpret_cast<const char*>(in) + Y * far)[X]; }
KERNEL(clamp) { *out = in[min(max(X - 300, -5), n) + (X & 3 ? far : 0)]; }
KERNEL(stride) { *out = in[(gridDim.x * blockDim.x + (threadIdx.x >> 2)) * 3 ^ 5]; }
