#include "hybrid.h"

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaStream_t hipStream_t
#define cudaGetLastError hipGetLastError
#endif

__global__ static void count(game *on_gpu)
{
    atomicAdd(&on_gpu->counts[on_gpu->throws[blockIdx.x * blockDim.x + threadIdx.x]], 1ULL);
}

int count_on_gpu(void *on_gpu, void *stream)
{
    count<<<THROWS / 256, 256, 0, (cudaStream_t)stream>>>((game *)on_gpu);
    return cudaGetLastError();
}
