// Ten million launches. Prints the process's resident memory after the first million, and at the end.
#include <cstdio>
__global__ void nothing(int) {}
long resident() {
  long pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%*d %ld", &pages) != 1) pages = 0;
  fclose(file);
  return pages * 4;
}
int main() {
  for (int i = 1; i <= 10000000; ++i) {
    nothing<<<1, 1>>>(i);
    if (i == 1000000) printf("%ld KiB after 1 million launches, ", resident());
  }
  printf("%ld KiB after 10 million, %s\n", resident(), cudaGetErrorString(cudaDeviceSynchronize()));
}
