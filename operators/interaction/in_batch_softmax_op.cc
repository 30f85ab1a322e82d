#include "framework/operator.h"
#include "kernels/cpu/in_batch_softmax.h"
#include "kernels/math/labels.h"

namespace hedgerow {
namespace {

class InBatchSoftmax {
 public:
  explicit InBatchSoftmax(const Attributes& attrs) : mean_(attrs.Get<bool>("mean")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "`softmax_cross_entropy` of the scores of all queries with all items, plus the offsets of "
        "`in_batch_negatives`. It gives its gradients too, while the scores are at hand.");
    maker.Internal();
    maker.AddInput("Queries", "[examples, width].");
    maker.AddInput("Items", "Like Queries.");
    maker.AddInput("Keys", "As for `in_batch_negatives`.").Type(DataType::kInt64).NoGradient();
    maker.AddInput("Counts", "The same.").Optional().NoGradient();
    maker.AddInput("Weight", "A factor for each example's loss.").Optional().NoGradient();
    maker.AddOutput("Loss", "A scalar.");
    maker.AddOutput("ByQueries", "Its derivative by Queries.").Optional();
    maker.AddOutput("ByItems", "Its derivative by Items.").Optional();
    maker.AddAttr<bool>("mean", "Whether to divide by the sum of the weights.").SetDefault(false);
  }

  static void InferShape(ShapeContext& context) {
    const Shape& queries = context.InputShape(0);
    context.RequireShape(1, "Items", queries);
    for (size_t i = 2; i < context.InputCount(); ++i) {
      Require(!context.HasInput(i) || Compatible(context.InputShape(i).elements(), queries[0]),
              "the keys, the counts and the weights must each have one number for each example");
    }
    context.SetOutput(0, {});
    context.SetOutput(1, context.Input(0));
    context.SetOutput(2, context.Input(1));
  }

  static void MakeGradient(GradientMaker& maker) {
    for (size_t i = 0; i < 2; ++i)
      maker.AddOp("mul", {maker.Output(1 + i), maker.OutputGrad(0)}, {maker.InputGrad(i)});
  }

  void Run(KernelContext& context) {
    const Shape& shape = context.Input(0).shape();
    const int64_t n = shape[0];
    const float* weights = context.InputData(4);
    const auto weight = [&](int64_t i) { return weights != nullptr ? weights[i] : 1.0F; };
    for (std::vector<float>* values : {&corrections_, &factors_, &losses_}) values->resize(n);
    double total_weight = 0;
    for (int64_t i = 0; i < n; ++i) {
      if (!math::IsWeight(weight(i))) RefuseWeight(weight(i), i);
      total_weight += weight(i);
      corrections_[i] = math::SamplingCorrection(context.InputData(3), i);
    }
    const float divisor = mean_ ? static_cast<float>(total_weight) : 1;
    for (int64_t i = 0; i < n; ++i) factors_[i] = math::PerUnitWeight(weight(i), divisor);
    cpu::InBatchSoftmax(
        {context.InputData(0), context.InputData(1), context.Input(2).data<uint64_t>(),
         corrections_.data(), factors_.data(), n, shape[1]},
        losses_.data(), context.OutputData(1), context.OutputData(2));
    double total = 0;
    for (int64_t i = 0; i < n; ++i) total += math::Weighed(losses_[i], factors_[i]);
    *context.OutputData(0) = static_cast<float>(total);
  }

 private:
  bool mean_;
  std::vector<float> corrections_;
  std::vector<float> factors_;
  std::vector<float> losses_;
};

HEDGEROW_REGISTER_OPERATOR("in_batch_softmax", InBatchSoftmax);
HEDGEROW_REGISTER_KERNEL("in_batch_softmax", kCpu, float, &InBatchSoftmax::Run);

}  // namespace
}  // namespace hedgerow
