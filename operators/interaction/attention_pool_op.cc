#include "kernels/cpu/attention_pool.h"
#include "operators/sparse/bags.h"

namespace hedgerow {
namespace {

constexpr const char* kAttentionPorts[][2] = {
    {"X", "[rows, width], with an LoD."},
    {"Query", "[sequences, width], for the outermost ones."},
    {"W1", "[3 x width, hidden]."},
    {"B1", "[hidden]."},
    {"Alpha", "[hidden]."},
    {"W2", "[hidden, 1]."},
    {"B2", "[1]."}};
constexpr size_t kAttentionInputs = std::size(kAttentionPorts);

template <bool kGradient>
class AttentionPool {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment(kGradient ? "The gradient of `attention_pool`."
                               : "Sums each sequence's rows x, each times "
                                 "leaky_relu([x, x * Query, Query] W1 + B1, Alpha) W2 + B2.");
    maker.Internal();
    maker.SharesBatches({.never_batches = {2, 3, 4, 5, 6}, .adds_up = kGradient});
    for (const auto& [name, comment] : kAttentionPorts) {
      maker.AddInput(name, comment);
      if (kGradient) maker.AddOutput(StrCat(name, "Grad"), "Its gradient.").Optional();
    }
    if (kGradient) maker.AddInput("OutGrad", "The gradient of Out.");
    if (!kGradient) maker.AddOutput("Out", "Like Query.");
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta& x = context.Input(0);
    const Shape out = x.shape.With(0, x.lod[0].sequences());
    Require(Compatible(context.InputShape(1), out), "X has shape ", context.InputShape(1),
            ", but must have a row for each outermost sequence of Like");
    const int64_t hidden = context.InputShape(3)[0];
    context.RequireShape(2, "W1", {3 * x.shape[1], hidden});
    context.RequireShape(5, "W2", {hidden, 1});
    if (!kGradient) return context.SetOutput(0, {out});
    for (size_t i = 0; i < kAttentionInputs; ++i) context.SetOutput(i, context.Input(i));
  }

  static void MakeGradient(GradientMaker& maker)
    requires(!kGradient)
  {
    std::vector<std::string> inputs = maker.op().inputs;
    inputs.push_back(maker.OutputGrad(0));
    std::vector<std::string> gradients(kAttentionInputs);
    for (size_t i = 0; i < kAttentionInputs; ++i) gradients[i] = maker.InputGrad(i);
    maker.AddOp("attention_pool_grad", std::move(inputs), std::move(gradients));
  }

  void Run(KernelContext& context) {
    const auto in = [&](size_t i) { return context.InputData(i); };
    const auto out = [&](size_t i) { return context.OutputData(i); };
    const cpu::Attention attention{{in(0), in(1), in(2), in(3), in(4), in(5), in(6)},
                                   finder_.Find(context.Input(0).lod(), 0),
                                   context.Input(0).shape()[1],
                                   context.Input(3).size()};
    if (!kGradient) return cpu::AttentionPool(attention, out(0));
    cpu::AttentionPoolGrad(attention, in(kAttentionInputs),
                           {out(0), out(1), out(2), out(3), out(4), out(5), out(6)}, sums_);
  }

 private:
  BagFinder finder_;
  cpu::ColumnSums sums_;
};

HEDGEROW_REGISTER_OPERATOR("attention_pool", AttentionPool<false>);
HEDGEROW_REGISTER_KERNEL("attention_pool", kCpu, float, &AttentionPool<false>::Run);
HEDGEROW_REGISTER_OPERATOR("attention_pool_grad", AttentionPool<true>);
HEDGEROW_REGISTER_KERNEL("attention_pool_grad", kCpu, float, &AttentionPool<true>::Run);

}  // namespace
}  // namespace hedgerow
