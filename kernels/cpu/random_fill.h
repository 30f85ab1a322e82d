#pragma once

#include <cstdint>

#include "kernels/math/random.h"

// out[i] = draw i of the stream, with the same bits on every instruction set. Each runs on the
// calling thread.
namespace hedgerow::cpu {

void FillUniform(math::RandomStream random, float low, float high, int64_t n, float* out);
void FillGaussian(math::RandomStream random, float mean, float std, int64_t n, float* out);
void FillTruncatedGaussian(math::RandomStream random, float mean, float std, int64_t n, float* out);

// out[i] = mask.Apply(first + i, x[i]) for each of [0, n), in parallel.
void DropOut(const math::DropoutMask& mask, int64_t first, const float* x, int64_t n, float* out);

}  // namespace hedgerow::cpu
