#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/op/op_registry.h"

namespace hedgerow {

// The scores and the labels of one step. The labels are valid for the loss's kind.
struct LossBatch {
  // The number of labels, and the number of scores for each: 1, or the number of classes.
  int64_t count;
  int64_t width;
  const float* scores;
  // A loss of LossKind::kClasses has `classes`, and any other has `labels`.
  const float* labels;
  const int32_t* classes;
};

// The formula of a loss. A subclass also has `static constexpr LossKind kKind`, `static void
// Describe(AttrMaker&)` and, if it has attributes, a constructor from Attributes. Registering it
// adds the operators TYPE and TYPE_grad, which check the labels, apply weights and `reduction`, and
// share batches among ranks. Each use of an operator has its own object, which may hold scratch
// memory.
class LossFunction {
 public:
  virtual ~LossFunction() = default;

  // Writes the loss of each label.
  virtual void Losses(const LossBatch& batch, float* out) = 0;
  // Writes, for each score, `factor` times the derivative of its label's loss.
  virtual void Derivatives(const LossBatch& batch, float factor, float* out) = 0;
};

// The rest of this file serves the registration, and the kernels of losses on other devices.

// A loss has the inputs (scores, labels, weights), and its gradient (scores, labels, the gradient
// of the loss, weights).
inline constexpr size_t kLossWeightInput = 2;
inline constexpr size_t kLossGradInput = 2;
inline constexpr size_t kLossGradWeightInput = 3;

// The attribute `reduction` of a loss and of its gradient.
class LossReduction {
 public:
  explicit LossReduction(const Attributes& attrs)
      : none_(attrs.Get<std::string>("reduction") == "none"),
        mean_(attrs.Get<std::string>("reduction") == "mean") {}

  bool none() const { return none_; }
  bool mean() const { return mean_; }
  // What the sum of `count` losses with no weights is divided by.
  float Divisor(int64_t count) const { return mean_ && count > 0 ? static_cast<float>(count) : 1; }

 private:
  bool none_;
  bool mean_;
};

// These refuse the label or the weight at an index of the batch, which counts from 0.
[[noreturn]] void RefuseLabel(LossKind kind, float label, int64_t index);
[[noreturn]] void RefuseWeight(float weight, int64_t index);
template <typename Label>
[[noreturn]] void RefuseClass(Label label, int64_t example, int64_t classes) {
  Refuse("the label ", label, " of the batch's example ", example + 1,
         " is not a class: Logits has ", classes, ", numbered from 0 to ", classes - 1);
}

namespace detail {

// The operator that applies a LossFunction, or its gradient.
class LossOp {
 public:
  LossOp(std::unique_ptr<LossFunction> function, LossKind kind, bool gradient,
         const Attributes& attrs)
      : function_(std::move(function)), kind_(kind), gradient_(gradient), reduction_(attrs) {}

  static void DescribePorts(OpMaker& maker, LossKind kind, bool gradient);
  static void AddGradient(GradientMaker& maker);
  void InferShape(ShapeContext& context) const;
  void Run(KernelContext& context) { gradient_ ? Backward(context) : Forward(context); }

 private:
  LossBatch Read(const KernelContext& context);
  void Forward(KernelContext& context);
  void Backward(KernelContext& context);
  float Divided(float sum, const float* weights, int64_t count) const;

  std::unique_ptr<LossFunction> function_;
  LossKind kind_;
  bool gradient_;
  LossReduction reduction_;
  std::vector<int32_t> classes_;
  LoDTensor losses_;
  std::vector<float> scratch_;
};

template <typename Function, bool kGradient>
struct LossOpOf : LossOp {
  explicit LossOpOf(const Attributes& attrs)
      : LossOp(std::make_unique<Function>(ConstructFrom<Function>(attrs)), Function::kKind,
               kGradient, attrs) {}

  static void Describe(OpMaker& maker) {
    Function::Describe(maker);
    DescribePorts(maker, Function::kKind, kGradient);
  }
  static void MakeGradient(GradientMaker& maker)
    requires(!kGradient)
  {
    AddGradient(maker);
  }
  void RunOnCpu(KernelContext& context) { Run(context); }
};

template <typename Function>
void RegisterLoss(const char* type) {
  const std::string gradient = StrCat(type, "_grad");
  RegisterOperator<LossOpOf<Function, false>>(type);
  RegisterOperator<LossOpOf<Function, true>>(gradient.c_str());
  RegisterKernel<&LossOpOf<Function, false>::RunOnCpu>(type, Device::kCpu, DataType::kFp32);
  RegisterKernel<&LossOpOf<Function, true>::RunOnCpu>(gradient.c_str(), Device::kCpu,
                                                      DataType::kFp32);
}

}  // namespace detail
}  // namespace hedgerow

// HEDGEROW_REGISTER_LOSS("focal_loss", FocalLoss);
#define HEDGEROW_REGISTER_LOSS(type, ...) \
  HEDGEROW_AT_LOAD(type, ::hedgerow::detail::RegisterLoss<__VA_ARGS__>(type))
