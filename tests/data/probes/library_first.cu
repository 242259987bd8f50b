// Thrust's kernel comes before the program's own.
#include <thrust/device_vector.h>
__global__ void own(float* out, int frame) { out[threadIdx.x] = frame; }
int main() {
  thrust::device_vector<float> image(32, 1);
  own<<<1, 32>>>(image.data().get(), 7);
  return cudaDeviceSynchronize();
}
