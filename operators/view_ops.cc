#include <algorithm>

#include "framework/operator.h"

// Operators whose output has the elements of their first input, and so may share its memory.
namespace hedgerow {
namespace {

struct View {
  static void DescribePorts(OpMaker& maker, const char* output_comment) {
    maker.AddInput("X", "A tensor of any type.").AnyType();
    maker.AddOutput("Out", output_comment).View();
    maker.SharesBatches();
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("reshape_like", {maker.OutputGrad(0), maker.Input(0)}, {maker.InputGrad(0)});
  }

  static void Run(KernelContext& context) { context.Output(0).CopyElementsFrom(context.Input(0)); }
};

struct Assign : View {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Gives X a second name.");
    DescribePorts(maker, "Equals X, with its LoD.");
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }
};

struct Flatten : View {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Merges all axes after the first.");
    DescribePorts(maker, "[rows, the elements of a row], with the LoD of X.");
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta& x = context.Input(0);
    Require(x.shape.rank() >= 1, "X is a scalar, and has no rows");
    context.SetOutput(0, {{x.shape[0], x.shape.RowElements()}, x.lod, x.dtype});
  }
};

struct ReshapeLike : View {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Gives the elements of X the shape and LoD of Like.");
    DescribePorts(maker, "Has the type of X.");
    maker.AddInput("Like", "Has as many elements as X.").AnyType().ShapeOnly().NoGradient();
    maker.Declare(OpTrait::kAddsInputs);
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta& x = context.Input(0);
    const VarMeta& like = context.Input(1);
    Require(Compatible(x.shape.elements(), like.shape.elements()), "X of shape ", x.shape,
            " and Like of shape ", like.shape, " differ in their number of elements");
    context.SetOutput(0, {like.shape, like.lod, x.dtype});
  }
};

class Reshape : public View {
 public:
  explicit Reshape(const Attributes& attrs) : pattern_(attrs.Get<std::vector<int64_t>>("shape")) {
    Require(std::ranges::count(pattern_.dims(), kInferred) <= 1, "'shape' is ", pattern_,
            ", but only one extent may be -1");
  }

  static void Describe(OpMaker& maker) {
    maker.AddComment("Gives the elements of X another shape.");
    DescribePorts(maker, "Has the LoD of X if its rows stay the same.");
    maker
        .AddAttr<std::vector<int64_t>>(
            "shape", "0 keeps X's extent on that axis, and one -1 takes what is left.")
        .AtLeast(kInferred);
  }

  void InferShape(ShapeContext& context) const {
    const VarMeta& x = context.Input(0);
    VarMeta out{.shape = Resolve(x.shape), .dtype = x.dtype};
    if (x.lod.depth() > 0 && out.shape.rank() > 0 && Compatible(x.shape[0], out.shape[0]) &&
        Compatible(x.shape.RowElements(), out.shape.RowElements())) {
      out.lod = x.lod;
    }
    context.SetOutput(0, out);
  }

 private:
  static constexpr int64_t kKept = 0;
  static constexpr int64_t kInferred = -1;

  // Kept axes cancel out, so that a batch of unknown size, or an empty one, leaves no doubt.
  Shape Resolve(const Shape& from) const {
    Shape to = pattern_;
    Shape rest = from;
    int64_t stated = 1;
    int inferred_axis = -1;
    for (int axis = 0; axis < pattern_.rank(); ++axis) {
      if (pattern_[axis] == kKept) {
        Require(axis < from.rank(), "'shape' ", pattern_, " keeps axis ", axis,
                ", which X of shape ", from, " does not have");
        to = to.With(axis, from[axis]);
        rest = rest.With(axis, 1);
      } else if (pattern_[axis] == kInferred) {
        inferred_axis = axis;
      } else {
        stated *= pattern_[axis];
      }
    }
    const int64_t elements = rest.elements();
    if (elements == kUnknown) return to;
    Require(inferred_axis < 0 ? elements == stated : elements % stated == 0,
            "cannot reshape X of shape ", from, " to ", pattern_);
    return inferred_axis < 0 ? to : to.With(inferred_axis, elements / stated);
  }

  Shape pattern_;
};

#define REGISTER_VIEW(type, Class)                         \
  HEDGEROW_REGISTER_OPERATOR(type, Class);                 \
  HEDGEROW_REGISTER_KERNEL(type, kCpu, float, &View::Run); \
  HEDGEROW_REGISTER_KERNEL(type, kCpu, int64_t, &View::Run)

REGISTER_VIEW("assign", Assign);
REGISTER_VIEW("flatten", Flatten);
REGISTER_VIEW("reshape", Reshape);
REGISTER_VIEW("reshape_like", ReshapeLike);

}  // namespace
}  // namespace hedgerow
