// Textures need more alignment than a kernel does.
#include <cstdio>
#include <vector>
__global__ void sample(cudaTextureObject_t line, cudaTextureObject_t image, float* out) {
  *out = tex1Dfetch<float>(line, 332) + tex2D<float>(image, 332, 6);
}
cudaTextureObject_t Make(const cudaResourceDesc& memory) {
  cudaTextureObject_t texture = 0; cudaTextureDesc plain{};
  cudaCreateTextureObject(&texture, &memory, &plain, nullptr);
  return texture;
}
int main() {
  const std::vector<float> ones(333 * 7, 1);
  float *line, *image, *out, sum = 0; size_t pitch;
  cudaMalloc(&line, 333 * 4); cudaMalloc(&out, 4); cudaMallocPitch(&image, &pitch, 333 * 4, 7);
  cudaMemcpy(line, ones.data(), 333 * 4, cudaMemcpyDefault);
  cudaMemcpy2D(image, pitch, ones.data(), 333 * 4, 333 * 4, 7, cudaMemcpyDefault);
  cudaResourceDesc a{cudaResourceTypeLinear}, b{cudaResourceTypePitch2D};
  a.res.linear = {line, cudaCreateChannelDesc<float>(), 333 * 4};
  b.res.pitch2D = {image, cudaCreateChannelDesc<float>(), 333, 7, pitch};
  sample<<<1, 1>>>(Make(a), Make(b), out);
  cudaMemcpy(&sum, out, 4, cudaMemcpyDefault);
  printf("%.0f, pitch %zu, %s\n", sum, pitch, cudaGetErrorString(cudaGetLastError()));
}
