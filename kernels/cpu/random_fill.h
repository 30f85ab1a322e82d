#pragma once

#include <cstdint>

#include "kernels/math/dropout.h"
#include "kernels/math/random.h"

// out[i] = draw i of the stream, with the same bits on every instruction set. Each runs on the
// calling thread.
namespace hedgerow::cpu {

void FillUniform(math::RandomStream random, float low, float high, int64_t n, float* out);
void FillGaussian(math::RandomStream random, float mean, float std, int64_t n, float* out);
void FillTruncatedGaussian(math::RandomStream random, float mean, float std, int64_t n, float* out);

// out[i] = mask.Apply(i, x[i]) for each of [begin, end).
void DropOut(const math::DropoutMask& mask, const float* x, int64_t begin, int64_t end, float* out);

}  // namespace hedgerow::cpu
