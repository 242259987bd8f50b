__global__ void idle() {}
int main() {
  int on_host = 0;
  cudaFree(&on_host);  // FINDING
  idle<<<1, 1>>>();
  cudaDeviceSynchronize();
}
