#pragma once

// Marks maths that is written once and compiled for both the CPU and CUDA devices.
#ifdef __CUDACC__
#define HEDGEROW_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define HEDGEROW_HOST_DEVICE __attribute__((always_inline)) inline
#endif
