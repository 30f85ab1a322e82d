#include "kernels/cuda/launch.h"
#include "kernels/cuda/standardize.h"

namespace hedgerow::gpu {
namespace {

// The elements of a matrix beside their moments.
struct StandardizedView {
  math::Standardization in;
  bool columns;
  math::Moments moments;

  HEDGEROW_DEVICE int64_t At(int64_t i, int64_t j) const { return i * in.width + j; }
  HEDGEROW_DEVICE int64_t GroupOf(int64_t i, int64_t j) const { return columns ? j : i; }
  HEDGEROW_DEVICE float Deviation(int64_t i, int64_t j) const {
    return in.x[At(i, j)] - moments.mean[GroupOf(i, j)];
  }
  HEDGEROW_DEVICE float Inverse(int64_t i, int64_t j) const {
    return math::InverseDeviation(moments.variance[GroupOf(i, j)], in.epsilon);
  }
  HEDGEROW_DEVICE float Value(int64_t i, int64_t j) const {
    return Deviation(i, j) * Inverse(i, j);
  }
};

void SquareDeviations(StandardizedView view, float* out) {
  Launch(
      {view.in.rows}, view.in.width, HEDGEROW_BODY(int64_t i, int64_t j) {
        const float deviation = view.Deviation(i, j);
        out[view.At(i, j)] = deviation * deviation;
      });
}

void TimesStandardized(StandardizedView view, const float* factors, float* out) {
  Launch(
      {view.in.rows}, view.in.width, HEDGEROW_BODY(int64_t i, int64_t j) {
        out[view.At(i, j)] = factors[view.At(i, j)] * view.Value(i, j);
      });
}

void TimesScale(StandardizedView view, const float* factors, float* out) {
  Launch(
      {view.in.rows}, view.in.width, HEDGEROW_BODY(int64_t i, int64_t j) {
        out[view.At(i, j)] = factors[view.At(i, j)] * view.in.scale[j];
      });
}

// Turns the gradient of the standardised values into that of X. Null means are zeros.
void ThroughMoments(StandardizedView view, const float* mean_gradient, const float* mean_product,
                    float* gradient) {
  Launch(
      {view.in.rows}, view.in.width, HEDGEROW_BODY(int64_t i, int64_t j) {
        const int64_t group = view.GroupOf(i, j);
        const bool own = mean_gradient != nullptr;
        float& element = gradient[view.At(i, j)];
        element = math::StandardizedGrad(view.Value(i, j), element, own ? mean_gradient[group] : 0,
                                         own ? mean_product[group] : 0, view.Inverse(i, j));
      });
}

}  // namespace

math::Moments Standardizer::MomentsOf(const math::Standardization& in, const MomentGroups& groups) {
  const float* mean = Means(in, groups, in.x, mean_);
  SquareDeviations({in, groups.columns, {mean, nullptr}}, terms_.Reserve(in.rows * in.width));
  return {mean, Means(in, groups, terms_.data(), variance_)};
}

void Standardizer::Backward(const math::Standardization& in, const MomentGroups& groups,
                            math::Moments moments, bool own, const float* out_grad,
                            math::StandardizationGrads grads) {
  const StandardizedView view{in, groups.columns, moments};
  float* terms = terms_.Reserve(in.rows * in.width);
  if (grads.shift != nullptr) SumColumns(in, out_grad, grads.shift);
  if (grads.scale != nullptr) {
    TimesStandardized(view, out_grad, terms);
    SumColumns(in, terms, grads.scale);
  }
  if (grads.x == nullptr) return;
  TimesScale(view, out_grad, grads.x);
  if (!own) return ThroughMoments(view, nullptr, nullptr, grads.x);
  TimesStandardized(view, grads.x, terms);
  const float* mean_gradient = Means(in, groups, grads.x, mean_gradient_);
  ThroughMoments(view, mean_gradient, Means(in, groups, terms, mean_product_), grads.x);
}

const float* Standardizer::Means(const math::Standardization& in, const MomentGroups& groups,
                                 const float* terms, Array<float>& means) {
  const int64_t dims[] = {in.rows, in.width};
  const int64_t kept[] = {groups.columns ? 1 : in.rows, groups.columns ? in.width : 1};
  reducer_.Reduce(cpu::ReduceOp::kSum, terms, dims, means.Reserve(kept[0] * kept[1]), kept,
                  static_cast<float>(groups.count));
  groups.add_up(means.data(), kept[0] * kept[1]);
  return means.data();
}

void Standardizer::SumColumns(const math::Standardization& in, const float* terms, float* sums) {
  const int64_t dims[] = {in.rows, in.width};
  reducer_.Reduce(cpu::ReduceOp::kSum, terms, dims, sums, {&in.width, 1});
}

void Standardize(const math::Standardization& in, bool columns, math::Moments moments,
                 const float* shift, float* out) {
  const StandardizedView view{in, columns, moments};
  Launch(
      {in.rows}, in.width, HEDGEROW_BODY(int64_t i, int64_t j) {
        out[view.At(i, j)] = view.Value(i, j) * view.in.scale[j] + shift[j];
      });
}

void FollowBatch(math::RunningMoments running, int64_t width, math::Moments batch, int64_t rows) {
  Launch({width}, HEDGEROW_BODY(int64_t j) { math::FollowBatch(running, j, batch, rows); });
}

}  // namespace hedgerow::gpu
