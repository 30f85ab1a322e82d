// An optimizer, for tables and dense parameters alike: optimizer { type: "normalized_sgd" }
#include <cmath>
#include <numeric>

#include "framework/operator.h"

namespace {

struct NormalizedSgd : hedgerow::Optimizer {
  static void Describe(hedgerow::AttrMaker& maker) {
    maker.AddComment("Moves each row against its gradient, by a distance of the learning rate.");
  }

  void Update(std::span<const hedgerow::math::UpdateRow> rows, int64_t width,
              float rate) const override {
    for (const hedgerow::math::UpdateRow& row : rows) {
      const float* gradient = row.gradient;
      const float norm = std::sqrt(std::inner_product(gradient, gradient + width, gradient, 0.0F));
      if (norm == 0) continue;
      for (int64_t i = 0; i < width; ++i) row.weights[i] -= rate * gradient[i] / norm;
    }
  }
};

HEDGEROW_REGISTER_OPTIMIZER("normalized_sgd", NormalizedSgd);

}  // namespace
