// A user's operator, built as a plug-in. See docs/guides/writing-an-operator.md.
#include "framework/operator.h"

namespace hedgerow {
namespace {

class Swish {
 public:
  explicit Swish(const Attributes& attrs) : beta_(attrs.Get<float>("beta")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Out = X * sigmoid(beta * X), element by element.");
    maker.AddInput("X", "A tensor of any shape.");
    maker.AddOutput("Out", "Has the shape and LoD of X.");
    maker.AddAttr<float>("beta", "How sharply the curve bends.").SetDefault(1);
    maker.KeepsExamplesApart();
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

  // With s = sigmoid(beta X), the derivative is s + beta Out (1 - s).
  void MakeGradient(GradientMaker& maker) const {
    const std::string scaled = maker.Apply("scale", {maker.Input(0)}, {{"scale", beta_}});
    const std::string s = maker.Apply("sigmoid", {scaled});
    const std::string rest = maker.Apply("scale", {s}, {{"scale", -beta_}, {"bias", beta_}});
    const std::string slope = maker.Apply("add", {s, maker.Apply("mul", {maker.Output(0), rest})});
    maker.AddOp("mul", {maker.OutputGrad(0), slope}, {maker.InputGrad(0)});
  }

  void Run(KernelContext& context) const {
    const float* x = context.InputData(0);
    float* out = context.OutputData(0);
    const int64_t n = context.Input(0).size();
    for (int64_t i = 0; i < n; ++i) out[i] = x[i] / (1 + std::exp(-beta_ * x[i]));
  }

 private:
  float beta_;
};

HEDGEROW_REGISTER_OPERATOR("swish", Swish);
HEDGEROW_REGISTER_KERNEL("swish", kCpu, float, &Swish::Run);

}  // namespace
}  // namespace hedgerow
