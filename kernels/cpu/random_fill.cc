#include "kernels/cpu/random_fill.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/random_fill.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// Blocks of a fixed size become vectors. The last overlaps the one before.
void FillUniformRun(math::RandomStream random, float low, float high, int64_t n, float* out) {
  constexpr int64_t kBlock = 8;
  if (n < kBlock) {
    for (int64_t i = 0; i < n; ++i) out[i] = random.Uniform(i, low, high);
    return;
  }
  for (int64_t at = 0; at < n; at += kBlock) {
    const int64_t first = std::min(at, n - kBlock);
#pragma GCC unroll 1
    for (int64_t i = 0; i < kBlock; ++i) out[first + i] = random.Uniform(first + i, low, high);
  }
}

void DropOutRun(const math::DropoutMask mask, int64_t first, const float* x, int64_t n,
                float* out) {
  for (int64_t i = 0; i < n; ++i) out[i] = mask.Apply(first + i, x[i]);
}

// Drawing the bits in a loop of their own lets the compiler vectorise the transform.
void FillStandardGaussian(math::RandomStream random, int64_t n, float* out) {
  constexpr int64_t kBlock = 64;
  uint32_t high[kBlock];
  uint32_t low[kBlock];
  for (int64_t first = 0; first < n; first += kBlock) {
    const int64_t count = std::min(kBlock, n - first);
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t bits = random.Bits(first + i);
      high[i] = static_cast<uint32_t>(bits >> 32);
      low[i] = static_cast<uint32_t>(bits);
    }
    for (int64_t i = 0; i < count; ++i) out[first + i] = math::GaussianOfBits(high[i], low[i]);
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(FillUniformRun);
HWY_EXPORT(DropOutRun);
HWY_EXPORT(FillStandardGaussian);

void DropOut(const math::DropoutMask& mask, int64_t first, const float* x, int64_t n, float* out) {
  constexpr int64_t kDrawsPerTask = 16384;
  ParallelBlocks(n, kDrawsPerTask, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(DropOutRun)(mask, first + begin, x + begin, end - begin, out + begin);
  });
}

void FillUniform(math::RandomStream random, float low, float high, int64_t n, float* out) {
  HWY_DYNAMIC_DISPATCH(FillUniformRun)(random, low, high, n, out);
}

void FillGaussian(math::RandomStream random, float mean, float std, int64_t n, float* out) {
  HWY_DYNAMIC_DISPATCH(FillStandardGaussian)(random, n, out);
  for (int64_t i = 0; i < n; ++i) out[i] = mean + std * out[i];
}

void FillTruncatedGaussian(math::RandomStream random, float mean, float std, int64_t n,
                           float* out) {
  HWY_DYNAMIC_DISPATCH(FillStandardGaussian)(random, n, out);
  for (int64_t i = 0; i < n; ++i) out[i] = mean + std * random.Truncate(i, out[i]);
}

}  // namespace hedgerow::cpu
#endif
