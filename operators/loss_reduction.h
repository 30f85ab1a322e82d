#pragma once

#include "framework/operator.h"
#include "kernels/cpu/reduce.h"

namespace hedgerow {

// The attribute `reduction` of a loss and of its gradient.
class LossReduction {
 public:
  explicit LossReduction(const Attributes& attrs)
      : none_(attrs.Get<std::string>("reduction") == "none"),
        mean_(attrs.Get<std::string>("reduction") == "mean") {}

  static void Describe(OpMaker& maker) {
    maker.AddAttr<std::string>("reduction", "How the single losses combine.")
        .SetDefault("mean")
        .OneOf({"mean", "sum", "none"});
  }

  bool none() const { return none_; }
  // What the sum of `count` losses is divided by.
  float Divisor(int64_t count) const { return mean_ && count > 0 ? static_cast<float>(count) : 1; }

  // On the CPU: fills `out` from the `count` losses that `compute` writes to the array it is given.
  void Run(int64_t count, float* out, FunctionRef<void(float*)> compute) {
    if (none_) return compute(out);
    losses_.Resize({count});
    compute(losses_.data());
    cpu::Reduce(cpu::ReduceOp::kSum, losses_.data(), losses_.shape().dims(), out, {}, scratch_);
    *out /= Divisor(count);
  }

 private:
  bool none_;
  bool mean_;
  LoDTensor losses_;
  std::vector<float> scratch_;
};

}  // namespace hedgerow
