#include "operators/sparse/bags.h"

namespace hedgerow {
namespace {

class SequenceStack {
 public:
  explicit SequenceStack(const Attributes& attrs)
      : length_(attrs.GetOptional<int64_t>("length").value_or(kUnknown)) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Turns the innermost level of an LoD, whose sequences all have one length, into an axis: "
        "the fields of each example, say, for a layer that needs them side by side.");
    maker.AddInput("X", "[rows, ...] with an LoD.");
    maker.AddOutput("Out", "[sequences, length, ...], with the outer levels of LoD.").View();
    maker.AddAttr<int64_t>("length", "Needed unless the data fixes it, as for fields.")
        .AtLeast(1)
        .Optional();
    maker.SharesBatches();
  }

  void InferShape(ShapeContext& context) const {
    const VarMeta& x = context.Input(0);
    RequireLod(x);
    const int level = x.lod.depth() - 1;
    const LodLevel& inner = x.lod[level];
    const int64_t length = length_ != kUnknown ? length_ : inner.fixed_length;
    Require(length != kUnknown, "the sequences of X may differ in length, so set `length`");
    const auto require = [&](int64_t found) {
      Require(Compatible(found, length), "X has a sequence of length ", found,
              ", but each must have length ", length);
    };
    require(inner.fixed_length);
    for (int64_t i = 0; inner.fixed_length == kUnknown && i < inner.sequences(); ++i) {
      require((*inner.offsets)[static_cast<size_t>(i) + 1] -
              (*inner.offsets)[static_cast<size_t>(i)]);
    }
    context.SetOutput(
        0, {Shape{inner.sequences()}.Append(x.shape.With(0, length)), x.lod.Outer(level)});
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("reshape_like", {maker.OutputGrad(0), maker.Input(0)}, {maker.InputGrad(0)});
  }

  static void Run(KernelContext& context) { context.Output(0).CopyElementsFrom(context.Input(0)); }

 private:
  int64_t length_;
};

HEDGEROW_REGISTER_OPERATOR("sequence_stack", SequenceStack);
HEDGEROW_REGISTER_KERNEL("sequence_stack", kCpu, float, &SequenceStack::Run);

}  // namespace
}  // namespace hedgerow
