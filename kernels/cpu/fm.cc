#include "kernels/cpu/fm.h"

#include "kernels/cpu/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

using Single = hn::CappedTag<float, 1>;

// Each field is multiplied by the sum of those before it. Unlike the textbook difference of two
// squares, this does not cancel.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> PairProducts(Tag tag, const float* x, FmDims dims) {
  auto sum = hn::Zero(tag);
  auto pairs = hn::Zero(tag);
  for (int64_t f = 0; f < dims.fields; ++f) {
    const auto value = hn::LoadU(tag, x + f * dims.width);
    pairs = hn::MulAdd(value, sum, pairs);
    sum = hn::Add(sum, value);
  }
  return pairs;
}

template <typename Tag>
HWY_INLINE void PairGradients(Tag tag, const float* x, float grad, FmDims dims, float* x_grad) {
  auto sum = hn::Zero(tag);
  for (int64_t f = 0; f < dims.fields; ++f) sum = hn::Add(sum, hn::LoadU(tag, x + f * dims.width));
  for (int64_t f = 0; f < dims.fields; ++f) {
    const auto others = hn::Sub(sum, hn::LoadU(tag, x + f * dims.width));
    hn::StoreU(hn::Mul(others, hn::Set(tag, grad)), tag, x_grad + f * dims.width);
  }
}

}  // namespace

void FmBlock(const float* x, FmDims dims, float* out) {
  const int64_t lanes = LaneCount();
  for (int64_t e = 0; e < dims.examples; ++e, x += dims.fields * dims.width) {
    Vector pairs = hn::Zero(Floats());
    int64_t j = 0;
    for (; j + lanes <= dims.width; j += lanes) {
      pairs = hn::Add(pairs, PairProducts(Floats(), x + j, dims));
    }
    float total = SumLanes(pairs);
    for (; j < dims.width; ++j) total += hn::GetLane(PairProducts(Single(), x + j, dims));
    out[e] = total;
  }
}

void FmGradBlock(const float* x, const float* out_grad, FmDims dims, float* x_grad) {
  const int64_t lanes = LaneCount();
  for (int64_t e = 0; e < dims.examples; ++e) {
    const int64_t at = e * dims.fields * dims.width;
    int64_t j = 0;
    for (; j + lanes <= dims.width; j += lanes) {
      PairGradients(Floats(), x + at + j, out_grad[e], dims, x_grad + at + j);
    }
    for (; j < dims.width; ++j) {
      PairGradients(Single(), x + at + j, out_grad[e], dims, x_grad + at + j);
    }
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(FmBlock);
HWY_EXPORT(FmGradBlock);

void FmInteraction(const float* x, FmDims dims, float* out) {
  const int64_t stride = dims.fields * dims.width;
  ParallelBlocks(dims.examples, RowsPerTask(stride / 4), [&](int64_t begin, int64_t end) {
    const FmDims block{end - begin, dims.fields, dims.width};
    HWY_DYNAMIC_DISPATCH(FmBlock)(x + begin * stride, block, out + begin);
  });
}

void FmInteractionGrad(const float* x, const float* out_grad, FmDims dims, float* x_grad) {
  const int64_t stride = dims.fields * dims.width;
  ParallelBlocks(dims.examples, RowsPerTask(stride / 4), [&](int64_t begin, int64_t end) {
    const FmDims block{end - begin, dims.fields, dims.width};
    const auto run = HWY_DYNAMIC_DISPATCH(FmGradBlock);
    run(x + begin * stride, out_grad + begin, block, x_grad + begin * stride);
  });
}

}  // namespace hedgerow::cpu
#endif
