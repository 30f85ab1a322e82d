#include "kernels/cpu/layer_norm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/layer_norm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The mean over a row of term(tag, column), which gives the terms from that column on.
template <typename Term>
HWY_INLINE float MeanOfRow(int64_t width, const Term& term) {
  const int64_t lanes = LaneCount();
  Vector even = hn::Zero(Floats());
  Vector odd = hn::Zero(Floats());
  int64_t j = 0;
  for (; j + 2 * lanes <= width; j += 2 * lanes) {
    even = hn::Add(even, term(Floats(), j));
    odd = hn::Add(odd, term(Floats(), j + lanes));
  }
  for (; j + lanes <= width; j += lanes) even = hn::Add(even, term(Floats(), j));
  float total = SumLanes(hn::Add(even, odd));
  for (; j < width; ++j) total += hn::GetLane(term(hn::CappedTag<float, 1>(), j));
  return total / static_cast<float>(width);
}

struct RowSpread {
  float mean;
  float inverse_deviation;
};

HWY_INLINE RowSpread SpreadOfRow(const float* x, int64_t width, float epsilon) {
  const float mean =
      MeanOfRow(width, [&](auto tag, int64_t j) HWY_ATTR { return hn::LoadU(tag, x + j); });
  const float variance = MeanOfRow(width, [&](auto tag, int64_t j) HWY_ATTR {
    const auto deviation = hn::Sub(hn::LoadU(tag, x + j), hn::Set(tag, mean));
    return hn::Mul(deviation, deviation);
  });
  return {mean, math::InverseDeviation(variance, epsilon)};
}

}  // namespace

void LayerNormRun(const math::Standardization in, const float* shift, int64_t begin, int64_t end,
                  float* HWY_RESTRICT out) {
  for (int64_t i = begin * in.width; i < end * in.width; i += in.width) {
    const RowSpread row = SpreadOfRow(in.x + i, in.width, in.epsilon);
    for (int64_t j = 0; j < in.width; ++j) {
      out[i + j] = (in.x[i + j] - row.mean) * row.inverse_deviation * in.scale[j] + shift[j];
    }
  }
}

// Adds to `scale_grad`.
void LayerNormGradRun(const math::Standardization in, const float* out_grad, int64_t begin,
                      int64_t end, float* HWY_RESTRICT x_grad, float* HWY_RESTRICT scale_grad) {
  for (int64_t i = begin * in.width; i < end * in.width; i += in.width) {
    const float* x = in.x + i;
    const float* grad = out_grad + i;
    const RowSpread row = SpreadOfRow(x, in.width, in.epsilon);
    const float inverse = row.inverse_deviation;
    for (int64_t j = 0; j < in.width; ++j) scale_grad[j] += (x[j] - row.mean) * inverse * grad[j];
    if (x_grad == nullptr) continue;
    const auto scaled = [&](auto tag, int64_t j) HWY_ATTR {
      return hn::Mul(hn::LoadU(tag, grad + j), hn::LoadU(tag, in.scale + j));
    };
    const auto product = [&](auto tag, int64_t j) HWY_ATTR {
      return hn::Mul(scaled(tag, j), hn::Sub(hn::LoadU(tag, x + j), hn::Set(tag, row.mean)));
    };
    const float mean_gradient = MeanOfRow(in.width, scaled);
    const float mean_product = MeanOfRow(in.width, product) * inverse;
    for (int64_t j = 0; j < in.width; ++j) {
      x_grad[i + j] = math::StandardizedGrad((x[j] - row.mean) * inverse, grad[j] * in.scale[j],
                                             mean_gradient, mean_product, inverse);
    }
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(LayerNormRun);
HWY_EXPORT(LayerNormGradRun);

void LayerNorm::Forward(const math::Standardization& in, const float* shift, float* out) {
  ParallelBlocks(in.rows, RowsPerTask(in.width), [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(LayerNormRun)(in, shift, begin, end, out);
  });
}

void LayerNorm::Backward(const math::Standardization& in, const float* out_grad,
                         math::StandardizationGrads grads) {
  if (grads.shift != nullptr) sums_.Of(out_grad, in.rows, in.width, grads.shift);
  if (grads.scale == nullptr) {
    unwanted_.resize(static_cast<size_t>(in.width));
    grads.scale = unwanted_.data();
  }
  const auto add = [&](int64_t begin, int64_t end, float* to) {
    HWY_DYNAMIC_DISPATCH(LayerNormGradRun)(in, out_grad, begin, end, grads.x, to);
  };
  sums_.OfTerms(in.rows, in.width, add, grads.scale);
}

}  // namespace hedgerow::cpu
#endif
