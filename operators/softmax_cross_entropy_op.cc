#include "kernels/cpu/softmax.h"
#include "kernels/math/labels.h"
#include "operators/bad_values.h"
#include "operators/loss_op.h"

namespace hedgerow {
namespace {

class CrossEntropyFormula {
 public:
  static constexpr const char* kType = "softmax_cross_entropy";
  static constexpr const char* kScores = "Logits";
  static constexpr const char* kComment =
      "The cross-entropy of softmax(Logits) against each example's class. It stays exact for "
      "large logits, and an empty batch gives 0. A label that is no class is refused.";

  explicit CrossEntropyFormula(const Attributes& attrs)
      : smoothing_(attrs.Get<float>("label_smoothing")) {}

  static void DescribeInputs(OpMaker& maker) {
    maker.AddInput(kScores, "[examples, classes]: scores before the softmax.");
    maker.AddInput("Label", "[examples, 1] or [examples], FP32 or INT64: classes, from 0.")
        .AnyType()
        .NoGradient();
    maker.AddAttr<float>("label_smoothing", "The part of the target that all classes share.")
        .SetDefault(0)
        .AtLeast(0)
        .AtMost(1);
  }

  static VarMeta InferLosses(const ShapeContext& context) {
    const Shape& logits = context.InputShape(0);
    const Shape& label = context.InputShape(1);
    Require(logits.rank() == 2 && logits[1] != 0, "Logits has shape ", logits,
            ", but must be [examples, classes], with at least one class");
    Require(
        label.rank() > 0 && Compatible(label[0], logits[0]) && Compatible(label.RowElements(), 1),
        "Logits has shape ", logits, " and Label has shape ", label,
        ", but each example needs one label");
    return {{logits[0], 1}, context.Input(0).lod};
  }

  void Losses(const KernelContext& context, float* losses) {
    const cpu::Classification batch = Read(context);
    scratch_.Resize(context.Input(0).shape());
    cpu::CrossEntropy(batch, scratch_.data(), losses);
  }

  void Gradient(KernelContext& context, const float* loss_grad, int64_t stride) {
    cpu::CrossEntropyGrad(Read(context), loss_grad, stride, context.OutputData(0));
  }

 private:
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

  template <typename T>
  void ReadLabels(const T* labels, int64_t classes) {
    for (size_t i = 0; i < labels_.size(); ++i) {
      if (!math::IsClass(labels[i], classes)) RefuseClass(labels[i], i, classes);
      labels_[i] = static_cast<int32_t>(labels[i]);
    }
  }

  float smoothing_;
  std::vector<int32_t> labels_;
  LoDTensor scratch_;
};

using CrossEntropy = LossOp<CrossEntropyFormula>;
using CrossEntropyGrad = LossGradOp<CrossEntropyFormula>;

HEDGEROW_REGISTER_OPERATOR("softmax_cross_entropy", CrossEntropy);
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy", kCpu, float, &CrossEntropy::Run);
HEDGEROW_REGISTER_OPERATOR("softmax_cross_entropy_grad", CrossEntropyGrad);
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy_grad", kCpu, float, &CrossEntropyGrad::Run);

}  // namespace
}  // namespace hedgerow
