#include "kernels/cpu/pairwise_dots.h"

#include "kernels/cpu/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pairwise_dots.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// Each of these works on one example.

void DotsOfExample(const float* x, int64_t count, int64_t width, float* HWY_RESTRICT out) {
  const int64_t lanes = LaneCount();
  const int64_t whole = width / lanes * lanes;
  for (int64_t i = 1; i < count; ++i) {
    const float* a = x + i * width;
    for (int64_t j = 0; j < i; ++j) {
      const float* b = x + j * width;
      Vector products = hn::Zero(Floats());
      for (int64_t c = 0; c < whole; c += lanes) {
        products = hn::MulAdd(hn::LoadU(Floats(), a + c), hn::LoadU(Floats(), b + c), products);
      }
      float dot = SumLanes(products);
      for (int64_t c = whole; c < width; ++c) dot += a[c] * b[c];
      *out++ = dot;
    }
  }
}

void DotsGradOfExample(const float* x, int64_t count, int64_t width, const float* out_grad,
                       float* HWY_RESTRICT x_grad) {
  ForEachStrip(width, [&](auto tag, auto pair, int64_t column, int64_t second) HWY_ATTR {
    for (int64_t i = 0; i < count; ++i) {
      auto low = hn::Zero(tag);
      auto high = hn::Zero(tag);
      const auto add = [&](int64_t j, float grad) HWY_ATTR {
        const float* other = x + j * width + column;
        low = hn::MulAdd(hn::LoadU(tag, other), hn::Set(tag, grad), low);
        high = hn::MulAdd(hn::LoadU(tag, other + second), hn::Set(tag, grad), high);
      };
      int64_t at = math::PairCount(i);
      for (int64_t j = 0; j < i; ++j) add(j, out_grad[at++]);
      // From the pair (j - 1, i) to the pair (j, i) is a step of j - 1.
      for (int64_t j = i + 1; j < count; ++j) add(j, out_grad[at += j - 1]);
      hn::StoreU(low, tag, x_grad + i * width + column);
      if constexpr (pair) hn::StoreU(high, tag, x_grad + i * width + column + second);
    }
  });
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(DotsOfExample);
HWY_EXPORT(DotsGradOfExample);

void PairwiseDots(const math::Vectors& x, float* out) {
  const int64_t pairs = math::PairCount(x.count);
  ParallelBlocks(x.examples, RowsPerTask(pairs * x.width / 8), [&](int64_t begin, int64_t end) {
    const auto run = HWY_DYNAMIC_DISPATCH(DotsOfExample);
    for (int64_t e = begin; e < end; ++e) {
      run(x.data + e * x.count * x.width, x.count, x.width, out + e * pairs);
    }
  });
}

void PairwiseDotsGrad(const math::Vectors& x, const float* out_grad, float* x_grad) {
  const int64_t pairs = math::PairCount(x.count);
  const int64_t size = x.count * x.width;
  ParallelBlocks(x.examples, RowsPerTask(pairs * x.width / 8), [&](int64_t begin, int64_t end) {
    const auto run = HWY_DYNAMIC_DISPATCH(DotsGradOfExample);
    for (int64_t e = begin; e < end; ++e) {
      run(x.data + e * size, x.count, x.width, out_grad + e * pairs, x_grad + e * size);
    }
  });
}

}  // namespace hedgerow::cpu
#endif
