// A hook as a plug-in: hook { type: "sign" } gives the optimizer the sign of each gradient, which
// makes `sgd` into signSGD.
#include "framework/operator.h"

namespace hedgerow {
namespace {

struct SignOfGradient {
  static void Describe(OpMaker& maker) {
    maker.AddComment("-1, 0 or 1, by the sign of each element.");
    maker.AddInput("Grad", "A dense gradient.");
    maker.AddOutput("Out", "Its signs.");
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

  static void Run(KernelContext& context) {
    const float* gradient = context.InputData(0);
    float* out = context.OutputData(0);
    for (int64_t i = 0; i < context.Input(0).size(); ++i) {
      out[i] = gradient[i] == 0 ? 0 : std::copysign(1.0F, gradient[i]);
    }
  }
};

struct SignHook : Hook {
  static void Describe(AttrMaker& maker) { maker.AddComment("Keeps only a gradient's signs."); }

  std::string OnGradient(OpBuilder& builder, const std::string& /*variable*/,
                         const std::string& gradient) const override {
    return builder.Apply("sign_of_gradient", {gradient});
  }
};

HEDGEROW_REGISTER_OPERATOR("sign_of_gradient", SignOfGradient);
HEDGEROW_REGISTER_KERNEL("sign_of_gradient", kCpu, float, &SignOfGradient::Run);
HEDGEROW_REGISTER_HOOK("sign", SignHook);

}  // namespace
}  // namespace hedgerow
