#pragma once

#include <cstdint>

// Marks a function that only kernels call.
#ifdef __CUDACC__
#define HEDGEROW_DEVICE __device__ __forceinline__
#else
#define HEDGEROW_DEVICE inline
#endif

namespace hedgerow::gpu {

// A number of rows that only the GPU may know, such as a batch's distinct keys. The host sizes
// memory and launches by the capacity, and so need not wait.
struct Extent {
  int64_t capacity = 0;
  // On the GPU. Null means all of the capacity.
  const int32_t* count = nullptr;

  HEDGEROW_DEVICE int64_t Get() const { return count != nullptr ? *count : capacity; }
};

}  // namespace hedgerow::gpu
