#pragma once

#include "framework/operator.h"

namespace hedgerow {

// The attribute `reduction` of a loss and of its gradient.
class LossReduction {
 public:
  explicit LossReduction(const Attributes& attrs)
      : none_(attrs.Get<std::string>("reduction") == "none"),
        mean_(attrs.Get<std::string>("reduction") == "mean") {}

  static void Describe(OpMaker& maker) {
    maker
        .AddAttr<std::string>("reduction",
                              "How the single losses combine, each times its weight. `mean` "
                              "divides by the sum of the weights, and gives 0 if that is 0.")
        .SetDefault("mean")
        .OneOf({"mean", "sum", "none"});
  }

  bool none() const { return none_; }
  bool mean() const { return mean_; }
  // What the sum of `count` losses with no weights is divided by.
  float Divisor(int64_t count) const { return mean_ && count > 0 ? static_cast<float>(count) : 1; }

 private:
  bool none_;
  bool mean_;
};

// Every loss has these inputs. Its gradient has LossGrad before Weight.
inline constexpr size_t kLossWeightInput = 2;
inline constexpr size_t kLossGradInput = 2;
inline constexpr size_t kLossGradWeightInput = 3;

}  // namespace hedgerow
