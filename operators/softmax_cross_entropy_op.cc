#include "framework/operator.h"
#include "kernels/cpu/softmax.h"
#include "kernels/math/labels.h"
#include "operators/bad_values.h"
#include "operators/loss_reduction.h"

namespace hedgerow {
namespace {

// The inputs and the attributes that the loss and its gradient share.
class CrossEntropyBase {
 public:
  explicit CrossEntropyBase(const Attributes& attrs)
      : reduction_(attrs), smoothing_(attrs.Get<float>("label_smoothing")) {}

 protected:
  static void DescribeInputs(OpMaker& maker) {
    maker.AddInput("Logits", "[examples, classes]: scores before the softmax.");
    maker.AddInput("Label", "[examples, 1] or [examples], FP32 or INT64: classes, from 0.")
        .AnyType()
        .NoGradient();
    LossReduction::Describe(maker);
    maker.AddAttr<float>("label_smoothing", "The part of the target that all classes share.")
        .SetDefault(0)
        .AtLeast(0)
        .AtMost(1);
  }

  VarMeta InferLoss(const ShapeContext& context) const {
    const Shape& logits = context.InputShape(0);
    const Shape& label = context.InputShape(1);
    Require(logits.rank() == 2 && logits[1] != 0, "Logits has shape ", logits,
            ", but must be [examples, classes], with at least one class");
    Require(
        label.rank() > 0 && Compatible(label[0], logits[0]) && Compatible(label.RowElements(), 1),
        "Logits has shape ", logits, " and Label has shape ", label,
        ", but each example needs one label");
    return reduction_.none() ? VarMeta{{logits[0], 1}, context.Input(0).lod} : VarMeta();
  }

  // Refuses a label that is no class.
  cpu::Classification Read(const KernelContext& context) {
    const LoDTensor& label = context.Input(1);
    const int64_t classes = context.Input(0).shape()[1];
    labels_.resize(label.size());
    if (label.dtype() == DataType::kInt64) {
      ReadLabels(label.data<int64_t>(), classes);
    } else {
      ReadLabels(label.data(), classes);
    }
    return {context.InputData(0), labels_.data(), label.size(), classes, smoothing_};
  }

  LossReduction& reduction() { return reduction_; }

 private:
  template <typename T>
  void ReadLabels(const T* labels, int64_t classes) {
    for (size_t i = 0; i < labels_.size(); ++i) {
      if (!math::IsClass(labels[i], classes)) RefuseClass(labels[i], i, classes);
      labels_[i] = static_cast<int32_t>(labels[i]);
    }
  }

  LossReduction reduction_;
  float smoothing_;
  std::vector<int32_t> labels_;
};

class CrossEntropy : public CrossEntropyBase {
 public:
  using CrossEntropyBase::CrossEntropyBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The cross-entropy of softmax(Logits) against each example's class. It stays exact for "
        "large logits, and an empty batch gives 0. A label that is no class is refused.");
    DescribeInputs(maker);
    maker.AddOutput("Loss", "A scalar; with no reduction, [examples, 1] with the LoD of Logits.");
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, InferLoss(context)); }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("softmax_cross_entropy_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(0)}, maker.attrs());
  }

  void Run(KernelContext& context) {
    const cpu::Classification batch = Read(context);
    scratch_.Resize(context.Input(0).shape());
    reduction().Run(batch.examples, context.OutputData(0),
                    [&](float* losses) { cpu::CrossEntropy(batch, scratch_.data(), losses); });
  }

 private:
  LoDTensor scratch_;
};

struct CrossEntropyGrad : CrossEntropyBase {
  using CrossEntropyBase::CrossEntropyBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `softmax_cross_entropy`.");
    DescribeInputs(maker);
    maker.AddInput("LossGrad", "The gradient of Loss.");
    maker.AddOutput("LogitsGrad", "The gradient of Logits.");
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(2, "LossGrad", InferLoss(context).shape);
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) {
    const cpu::Classification batch = Read(context);
    const float* loss_grad = context.InputData(2);
    const bool each = reduction().none();
    const float shared = each ? 0 : *loss_grad / reduction().Divisor(batch.examples);
    cpu::CrossEntropyGrad(batch, each ? loss_grad : &shared, each ? 1 : 0, context.OutputData(0));
  }
};

HEDGEROW_REGISTER_OPERATOR("softmax_cross_entropy", CrossEntropy);
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy", kCpu, float, &CrossEntropy::Run);
HEDGEROW_REGISTER_OPERATOR("softmax_cross_entropy_grad", CrossEntropyGrad);
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy_grad", kCpu, float, &CrossEntropyGrad::Run);

}  // namespace
}  // namespace hedgerow
