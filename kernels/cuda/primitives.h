#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/gpu/gpu.h"

// What our kernels take from CUDA and CUB. vendor/ defines these, and so does the tests' simulator.
namespace hedgerow::gpu {

// For each GPU that this process sees, bytes that no other GPU has, on any machine. Throws, with
// the cause, if CUDA cannot be used.
std::vector<std::string> ListGpus();

// Throws, with the cause, if there is no such GPU or it cannot run our kernels.
Gpu& OpenGpu(int index);

// A stable sort of n < 2^31 pairs by the lowest `bits` bits of their keys.
void SortPairs(const uint32_t* keys, const int32_t* values, int64_t n, int bits,
               uint32_t* sorted_keys, int32_t* sorted_values);

// out[i] = in[0] + ... + in[i]. `out` may be `in`.
void InclusiveSum(const int32_t* in, int64_t n, int32_t* out);

}  // namespace hedgerow::gpu
