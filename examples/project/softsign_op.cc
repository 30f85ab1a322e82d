// An operator, with its gradient: op { type: "softsign" input: "x" output: "y" }
#include <cmath>

#include "framework/operator.h"

namespace {

struct Softsign {
  static void Describe(hedgerow::OpMaker& maker) {
    maker.AddComment("Out = X / (1 + |X|), element by element.");
    maker.AddInput("X", "A tensor of any shape.");
    maker.AddOutput("Out", "Has the shape and LoD of X.");
    maker.KeepsExamplesApart();
  }

  static void InferShape(hedgerow::ShapeContext& context) {
    context.SetOutput(0, context.Input(0));
  }

  static void MakeGradient(hedgerow::GradientMaker& maker) {
    maker.AddOp("softsign_grad", {maker.Input(0), maker.OutputGrad(0)}, {maker.InputGrad(0)});
  }

  static void Run(hedgerow::KernelContext& context) {
    const float* x = context.InputData(0);
    float* out = context.OutputData(0);
    for (int64_t i = 0; i < context.Input(0).size(); ++i) out[i] = x[i] / (1 + std::abs(x[i]));
  }
};

struct SoftsignGrad {
  static void Describe(hedgerow::OpMaker& maker) {
    maker.AddComment("The gradient of softsign.");
    maker.AddInput("X", "Its input.");
    maker.AddInput("OutGrad", "The gradient of its output.");
    maker.AddOutput("XGrad", "The gradient of X.");
  }

  static void InferShape(hedgerow::ShapeContext& context) {
    context.RequireShape(1, "OutGrad", context.Input(0).shape);
    context.SetOutput(0, context.Input(0));
  }

  static void Run(hedgerow::KernelContext& context) {
    const float* x = context.InputData(0);
    const float* out_grad = context.InputData(1);
    float* x_grad = context.OutputData(0);
    for (int64_t i = 0; i < context.Input(0).size(); ++i) {
      const float divisor = 1 + std::abs(x[i]);
      x_grad[i] = out_grad[i] / (divisor * divisor);
    }
  }
};

HEDGEROW_REGISTER_OPERATOR("softsign", Softsign);
HEDGEROW_REGISTER_KERNEL("softsign", kCpu, float, &Softsign::Run);
HEDGEROW_REGISTER_OPERATOR("softsign_grad", SoftsignGrad);
HEDGEROW_REGISTER_KERNEL("softsign_grad", kCpu, float, &SoftsignGrad::Run);

}  // namespace
