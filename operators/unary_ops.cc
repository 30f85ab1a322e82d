#include "framework/operator.h"
#include "kernels/cpu/unary.h"

namespace hedgerow {
namespace {

using cpu::UnaryOp;

const char* FormulaOf(UnaryOp op) {
  switch (op) {
    case UnaryOp::kRelu:
      return "max(X, 0)";
    case UnaryOp::kSigmoid:
      return "1 / (1 + exp(-X))";
    case UnaryOp::kTanh:
      return "tanh(X)";
    case UnaryOp::kExp:
      return "exp(X)";
    case UnaryOp::kLog:
      return "ln(X)";
    case UnaryOp::kSqrt:
      return "sqrt(X)";
    case UnaryOp::kSquare:
      return "X * X";
    case UnaryOp::kAbs:
      return "abs(X)";
    case UnaryOp::kNeg:
      break;
  }
  return "-X";
}

void DescribeUnary(OpMaker& maker, const char* formula) {
  maker.AddComment(StrCat("Out = ", formula, ", element by element."));
  maker.AddInput("X", "A tensor of any shape.");
  maker.AddOutput("Out", "Has the shape and LoD of X.");
  maker.SharesBatches();
}

void DescribeUnaryGrad(OpMaker& maker, UnaryOp op) {
  maker.AddComment(StrCat("The gradient of Out = ", FormulaOf(op), "."));
  if (cpu::DerivesFromOutput(op)) {
    maker.AddInput("Out", "The forward output.");
  } else {
    maker.AddInput("X", "The forward input.");
  }
  maker.AddInput("OutGrad", "The gradient of Out.");
  maker.AddOutput("XGrad", "The gradient of X.");
  maker.SharesBatches();
}

void MakeUnaryGradient(GradientMaker& maker, UnaryOp op) {
  const std::string saved = cpu::DerivesFromOutput(op) ? maker.Output(0) : maker.Input(0);
  maker.AddOp(maker.op().type + "_grad", {saved, maker.OutputGrad(0)}, {maker.InputGrad(0)});
}

template <UnaryOp kOp>
struct Unary {
  static void Describe(OpMaker& maker) {
    DescribeUnary(maker, FormulaOf(kOp));
    if (kOp == UnaryOp::kSigmoid) maker.Declare(OpTrait::kSigmoid);
  }
  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }
  static void MakeGradient(GradientMaker& maker) { MakeUnaryGradient(maker, kOp); }
  static void Run(KernelContext& context) {
    cpu::Unary(kOp, context.InputData(0), context.Input(0).size(), context.OutputData(0));
  }
};

template <UnaryOp kOp>
struct UnaryGrad {
  static void Describe(OpMaker& maker) { DescribeUnaryGrad(maker, kOp); }
  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "OutGrad", context.InputShape(0));
    context.SetOutput(0, context.Input(0));
  }
  static void Run(KernelContext& context) {
    cpu::UnaryGrad(kOp, context.InputData(0), context.InputData(1), context.Input(0).size(),
                   context.OutputData(0));
  }
};

class Scale {
 public:
  explicit Scale(const Attributes& attrs)
      : scale_(attrs.Get<float>("scale")), bias_(attrs.Get<float>("bias")) {}

  static void Describe(OpMaker& maker) {
    DescribeUnary(maker, "scale * X + bias");
    maker.AddAttr<float>("scale", "The factor.").SetDefault(1);
    maker.AddAttr<float>("bias", "Added after scaling.").SetDefault(0);
    maker.Declare(OpTrait::kCombinesLosses);
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("scale", {maker.OutputGrad(0)}, {maker.InputGrad(0)},
                maker.attrs().Only({"scale"}));
  }

  void Run(KernelContext& context) const {
    cpu::Affine(context.InputData(0), scale_, bias_, context.Input(0).size(),
                context.OutputData(0));
  }

 private:
  float scale_;
  float bias_;
};

#define REGISTER_UNARY(type, op)                                         \
  HEDGEROW_REGISTER_OPERATOR(type, Unary<UnaryOp::op>);                  \
  HEDGEROW_REGISTER_KERNEL(type, kCpu, float, &Unary<UnaryOp::op>::Run); \
  HEDGEROW_REGISTER_OPERATOR(type "_grad", UnaryGrad<UnaryOp::op>);      \
  HEDGEROW_REGISTER_KERNEL(type "_grad", kCpu, float, &UnaryGrad<UnaryOp::op>::Run)

REGISTER_UNARY("relu", kRelu);
REGISTER_UNARY("sigmoid", kSigmoid);
REGISTER_UNARY("tanh", kTanh);
REGISTER_UNARY("exp", kExp);
REGISTER_UNARY("log", kLog);
REGISTER_UNARY("sqrt", kSqrt);
REGISTER_UNARY("square", kSquare);
REGISTER_UNARY("abs", kAbs);
REGISTER_UNARY("neg", kNeg);
HEDGEROW_REGISTER_OPERATOR("scale", Scale);
HEDGEROW_REGISTER_KERNEL("scale", kCpu, float, &Scale::Run);

}  // namespace
}  // namespace hedgerow
