#include "kernels/cpu/batch_norm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/batch_norm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// Adds each deviation from the mean times its element of `factors`, or else times itself.
void AddDeviationProducts(const math::Standardization in, const float* mean, const float* factors,
                          int64_t begin, int64_t end, float* HWY_RESTRICT to) {
  for (int64_t i = begin * in.width; i < end * in.width; i += in.width) {
    for (int64_t j = 0; j < in.width; ++j) {
      const float deviation = in.x[i + j] - mean[j];
      to[j] += deviation * (factors == nullptr ? deviation : factors[i + j]);
    }
  }
}

void BatchNormRun(const math::Standardization in, const float* mean, const float* inverse,
                  const float* shift, int64_t begin, int64_t end, float* HWY_RESTRICT out) {
  for (int64_t i = begin * in.width; i < end * in.width; i += in.width) {
    for (int64_t j = 0; j < in.width; ++j) {
      out[i + j] = (in.x[i + j] - mean[j]) * inverse[j] * in.scale[j] + shift[j];
    }
  }
}

void BatchNormGradRun(const math::Standardization in, const float* mean, const float* inverse,
                      const float* mean_gradient, const float* mean_product, const float* out_grad,
                      int64_t begin, int64_t end, float* HWY_RESTRICT x_grad) {
  for (int64_t i = begin * in.width; i < end * in.width; i += in.width) {
    for (int64_t j = 0; j < in.width; ++j) {
      // A column has one scale, so that can come last.
      x_grad[i + j] = math::StandardizedGrad((in.x[i + j] - mean[j]) * inverse[j], out_grad[i + j],
                                             mean_gradient[j], mean_product[j], inverse[j]) *
                      in.scale[j];
    }
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(AddDeviationProducts);
HWY_EXPORT(BatchNormRun);
HWY_EXPORT(BatchNormGradRun);

namespace {

void SumDeviationProducts(const math::Standardization& in, const float* mean, const float* factors,
                          ColumnSums& sums, std::vector<float>& out) {
  const auto add = [&](int64_t begin, int64_t end, float* to) {
    HWY_DYNAMIC_DISPATCH(AddDeviationProducts)(in, mean, factors, begin, end, to);
  };
  out.resize(static_cast<size_t>(in.width));
  sums.OfTerms(in.rows, in.width, add, out.data());
}

void AverageOverBatch(int64_t rows, const WholeBatch* whole, std::vector<float>& sums) {
  if (whole != nullptr) {
    whole->add_up(sums.data(), std::ssize(sums));
    rows = whole->rows;
  }
  for (float& sum : sums) sum /= static_cast<float>(rows);
}

}  // namespace

// The variance comes from a second loop over the rows, as the difference of two squares would
// cancel for a column that is far from 0.
math::Moments BatchNorm::MomentsOf(const math::Standardization& in, const WholeBatch* whole) {
  mean_.resize(static_cast<size_t>(in.width));
  sums_.Of(in.x, in.rows, in.width, mean_.data());
  AverageOverBatch(in.rows, whole, mean_);
  SumDeviationProducts(in, mean_.data(), nullptr, sums_, variance_);
  AverageOverBatch(in.rows, whole, variance_);
  return {mean_.data(), variance_.data()};
}

void BatchNorm::Forward(const math::Standardization& in, math::Moments moments, const float* shift,
                        float* out) {
  const float* inverse = InverseDeviations(in, moments);
  ParallelBlocks(in.rows, RowsPerTask(in.width), [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(BatchNormRun)(in, moments.mean, inverse, shift, begin, end, out);
  });
}

void BatchNorm::Backward(const math::Standardization& in, math::Moments moments, bool own,
                         const float* out_grad, math::StandardizationGrads grads,
                         const WholeBatch* whole) {
  const float* inverse = InverseDeviations(in, moments);
  gradients_.resize(static_cast<size_t>(in.width));
  sums_.Of(out_grad, in.rows, in.width, gradients_.data());
  SumDeviationProducts(in, moments.mean, out_grad, sums_, products_);
  for (size_t j = 0; j < products_.size(); ++j) products_[j] *= inverse[j];
  if (grads.shift != nullptr) std::ranges::copy(gradients_, grads.shift);
  if (grads.scale != nullptr) std::ranges::copy(products_, grads.scale);
  if (grads.x == nullptr) return;
  for (std::vector<float>* sums : {&gradients_, &products_}) {
    if (own) {
      AverageOverBatch(in.rows, whole, *sums);
    } else {
      std::ranges::fill(*sums, 0.0F);
    }
  }
  const auto run = HWY_DYNAMIC_DISPATCH(BatchNormGradRun);
  ParallelBlocks(in.rows, RowsPerTask(in.width), [&](int64_t begin, int64_t end) {
    run(in, moments.mean, inverse, gradients_.data(), products_.data(), out_grad, begin, end,
        grads.x);
  });
}

const float* BatchNorm::InverseDeviations(const math::Standardization& in, math::Moments moments) {
  inverse_.resize(static_cast<size_t>(in.width));
  for (size_t j = 0; j < inverse_.size(); ++j) {
    inverse_[j] = math::InverseDeviation(moments.variance[j], in.epsilon);
  }
  return inverse_.data();
}

}  // namespace hedgerow::cpu
#endif
