#include "framework/operator.h"
#include "kernels/cpu/binary.h"

namespace hedgerow {
namespace {

using cpu::BinaryOp;

const char* FormulaOf(BinaryOp op) {
  switch (op) {
    case BinaryOp::kAdd:
      return "X + Y";
    case BinaryOp::kSub:
      return "X - Y";
    case BinaryOp::kMul:
      return "X * Y";
    case BinaryOp::kDiv:
      return "X / Y";
    case BinaryOp::kMax:
      return "The larger of X and Y (in a tie, X gets the gradient)";
    case BinaryOp::kMin:
      return "The smaller of X and Y (in a tie, X gets the gradient)";
    case BinaryOp::kLess:
      return "1 where X < Y and 0 elsewhere";
    case BinaryOp::kEqual:
      return "1 where X = Y and 0 elsewhere";
    case BinaryOp::kSecond:
      break;
  }
  return "Y";
}

void DescribeElementwise(OpMaker& maker, BinaryOp op) {
  const bool differentiable = op != BinaryOp::kLess && op != BinaryOp::kEqual;
  maker.AddComment(StrCat(FormulaOf(op), ", element by element, with NumPy's broadcasting."));
  maker.AddInput("X", "The left operand.").has_gradient = differentiable;
  maker.AddInput("Y", "The right operand.").has_gradient = differentiable;
  maker.AddOutput("Out", "Has the LoD of the first operand that has one and has all the rows.");
  maker.SharesBatches({.maybe_batches = {0, 1}, .allows = &BroadcastKeepsExamples});
  if (op == BinaryOp::kAdd) maker.Declare(OpTrait::kCombinesLosses);
}

void InferBroadcastShape(ShapeContext& context) {
  VarMeta out{BroadcastShapes(context.InputShape(0), context.InputShape(1))};
  for (size_t i = 0; i < 2 && out.lod.depth() == 0; ++i) {
    const VarMeta& operand = context.Input(i);
    if (operand.lod.depth() > 0 && operand.shape.rank() == out.shape.rank() &&
        Compatible(operand.shape[0], out.shape[0])) {
      out.lod = operand.lod;
    }
  }
  context.SetOutput(0, out);
}

// Whether broadcasting against `other` can repeat elements of `shape`. An unknown extent may turn
// out as 1 on either side.
bool MayRepeat(const Shape& shape, const Shape& other) {
  for (int from_end = 1; from_end <= other.rank(); ++from_end) {
    const int64_t own = from_end <= shape.rank() ? shape[shape.rank() - from_end] : 1;
    if (other[other.rank() - from_end] != 1 && (own == 1 || own == kUnknown)) return true;
  }
  return false;
}

// The gradient of operand `i`, still in the shape of the output.
std::string BroadcastGradient(GradientMaker& maker, BinaryOp op, size_t i) {
  const std::string x = maker.Input(0);
  const std::string y = maker.Input(1);
  std::string gradient = maker.OutputGrad(0);
  if (op == BinaryOp::kMul) return maker.Apply("mul", {gradient, i == 0 ? y : x});
  if (op == BinaryOp::kMax || op == BinaryOp::kMin) {
    std::string chosen =
        maker.Apply("less", op == BinaryOp::kMax ? std::vector{x, y} : std::vector{y, x});
    if (i == 0) chosen = maker.Apply("scale", {chosen}, {{"scale", -1.0}, {"bias", 1.0}});
    return maker.Apply("mul", {gradient, chosen});
  }
  if (op == BinaryOp::kDiv) {
    gradient = maker.Apply("div", {gradient, y});
    if (i == 1) gradient = maker.Apply("mul", {gradient, maker.Output(0)});
  }
  return i == 0 || op == BinaryOp::kAdd ? gradient : maker.Apply("neg", {gradient});
}

void MakeElementwiseGradient(GradientMaker& maker, BinaryOp op) {
  for (size_t i = 0; i < 2; ++i) {
    const std::string target = maker.InputGrad(i);
    if (target.empty()) continue;
    const std::string operand = maker.Input(i);
    const std::string other = maker.Input(1 - i);
    const bool repeated =
        operand != other && MayRepeat(maker.Meta(operand).shape, maker.Meta(other).shape);
    maker.AddOp(repeated ? "reduce_like" : "reshape_like",
                {BroadcastGradient(maker, op, i), operand}, {target});
  }
}

template <BinaryOp kOp>
struct Comparison {
  static void Describe(OpMaker& maker) { DescribeElementwise(maker, kOp); }
  static void InferShape(ShapeContext& context) { InferBroadcastShape(context); }
  static void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    const LoDTensor& y = context.Input(1);
    LoDTensor& out = context.Output(0);
    cpu::Binary(kOp, x.data(), x.shape().dims(), y.data(), y.shape().dims(), out.data(),
                out.shape().dims());
  }
};

template <BinaryOp kOp>
struct Arithmetic : Comparison<kOp> {
  static void MakeGradient(GradientMaker& maker) { MakeElementwiseGradient(maker, kOp); }
};

#define REGISTER_ELEMENTWISE(type, Class)  \
  HEDGEROW_REGISTER_OPERATOR(type, Class); \
  HEDGEROW_REGISTER_KERNEL(type, kCpu, float, &Class::Run)

REGISTER_ELEMENTWISE("add", Arithmetic<BinaryOp::kAdd>);
REGISTER_ELEMENTWISE("sub", Arithmetic<BinaryOp::kSub>);
REGISTER_ELEMENTWISE("mul", Arithmetic<BinaryOp::kMul>);
REGISTER_ELEMENTWISE("div", Arithmetic<BinaryOp::kDiv>);
REGISTER_ELEMENTWISE("max", Arithmetic<BinaryOp::kMax>);
REGISTER_ELEMENTWISE("min", Arithmetic<BinaryOp::kMin>);
REGISTER_ELEMENTWISE("less", Comparison<BinaryOp::kLess>);
REGISTER_ELEMENTWISE("equal", Comparison<BinaryOp::kEqual>);

}  // namespace
}  // namespace hedgerow
