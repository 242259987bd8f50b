// Linked to the driver itself.
#include <cuda.h>
const char* kPtx = ".version 7.0\n.target sm_53\n.address_size 64\n"
    ".visible .entry poke(.param .u64 p) { .reg .b64 a; .reg .b32 v; ld.param.u64 a, [p];"
    " ld.global.u32 v, [a]; add.u32 v, v, 1; st.global.u32 [a], v; membar.gl; ret; }";
int main() {
  CUcontext context; CUmodule module; CUfunction poke; CUdeviceptr data;
  cuInit(0); cuDevicePrimaryCtxRetain(&context, 0); cuCtxSetCurrent(context);
  cuModuleLoadData(&module, kPtx); cuModuleGetFunction(&poke, module, "poke");
  cuMemAlloc(&data, 4000);
  void* arguments[] = {&data};
  cuLaunchKernel(poke, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0);
  data = 16;
  cuLaunchKernel(poke, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0);  // LAUNCH
  return cuCtxSynchronize() != CUDA_SUCCESS;
}
