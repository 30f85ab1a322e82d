#pragma once

#include "framework/operator.h"
#include "kernels/math/normalization.h"

namespace hedgerow {

// What the kernels of standardize_columns, standardize_rows and their gradients read from their
// ports, on any device. All start with X, Scale, and then Shift or OutGrad.
class StandardizationPorts {
 public:
  explicit StandardizationPorts(const Attributes& attrs)
      : epsilon_(attrs.Get<float>("epsilon")),
        momentum_(attrs.GetOptional<float>("momentum").value_or(0)) {}

 protected:
  static constexpr size_t kMean = 3;
  static constexpr size_t kVariance = 4;
  static constexpr size_t kMass = 5;

  math::Standardization InputOf(const KernelContext& context) const {
    const Shape& shape = context.Input(0).shape();
    return {context.InputData(0), shape.Product(0, shape.rank() - 1), shape.back(),
            context.InputData(1), epsilon_};
  }

  static math::StandardizationGrads GradsOf(const KernelContext& context) {
    return {context.OutputData(0), context.OutputData(1), context.OutputData(2)};
  }

  // A single row would become zeros, and so teach nothing.
  static bool UsesOwnMoments(const KernelContext& context, int64_t rows) {
    return !context.read_only() && rows > 1;
  }

  static math::Moments StoredMoments(const KernelContext& context) {
    return {context.InputData(kMean), context.InputData(kVariance)};
  }

  math::RunningMoments RunningOf(const KernelContext& context) const {
    const auto values = [&](size_t i) { return context.ChangedVar(i).parameter().value().data(); };
    return {values(kMean), values(kVariance), values(kMass), momentum_};
  }

 private:
  float epsilon_;
  float momentum_;
};

// Their attributes, which the layers hand on.
inline void DescribeNormEpsilon(OpMaker& maker) {
  maker.AddAttr<float>("epsilon", "Is added to the variance.").SetDefault(1e-5).AtLeast(1e-30);
}

inline void DescribeNormMomentum(OpMaker& maker) {
  maker.AddAttr<float>("momentum", "The newest batch's weight in the running moments.")
      .SetDefault(0.1)
      .AtLeast(1e-6)
      .AtMost(1);
}

}  // namespace hedgerow
