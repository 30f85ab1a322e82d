#include "framework/operator.h"
#include "kernels/cpu/copy.h"

namespace hedgerow {
namespace {

// The bytes of a tensor for each index of the axes before `axis`.
int64_t RunBytes(const LoDTensor& tensor, int axis) {
  return tensor.shape().Product(axis, tensor.shape().rank()) * SizeOf(tensor.dtype());
}

// What concat, split and their gradients share: a whole, and its parts along one axis.
class AlongAxis {
 public:
  explicit AlongAxis(const Attributes& attrs) : axis_(attrs.Get<int64_t>("axis")) {}

 protected:
  static void DescribeAxis(OpMaker& maker) {
    maker.AddAttr<int64_t>("axis", "A negative axis counts from the end.").SetDefault(1);
    maker.SharesBatches(
        {.allows = [](std::span<const SharedInput> inputs, const Attributes& attrs) {
          return inputs[0].shape.Axis(attrs.Get<int64_t>("axis")) != 0;
        }});
  }

  int AxisOf(const Shape& shape) const { return shape.Axis(axis_); }

  // The whole whose parts are the inputs from `first` on.
  VarMeta Joined(const ShapeContext& context, size_t first) const {
    VarMeta whole = context.Input(first);
    const int axis = AxisOf(whole.shape);
    for (size_t i = first + 1; i < context.InputCount(); ++i) {
      const VarMeta& part = context.Input(i);
      Require(part.dtype == whole.dtype, "input ", i + 1, " is ", part.dtype,
              ", but those before it are ", whole.dtype);
      const Shape expected = whole.shape.With(axis, kUnknown);
      Require(Compatible(part.shape, expected), "input ", i + 1, " has shape ", part.shape,
              ", but must have shape ", expected, " to be joined along axis ", axis_);
      const bool known = whole.shape[axis] != kUnknown && part.shape[axis] != kUnknown;
      whole.shape = CommonShape(expected, part.shape)
                        .With(axis, known ? whole.shape[axis] + part.shape[axis] : kUnknown);
      if (whole.lod.depth() == 0) whole.lod = part.lod;
    }
    if (axis == 0) whole.lod = {};
    return whole;
  }

  // Copies into `part` what starts `offset` bytes into each run of `whole`.
  void CopyOut(const LoDTensor& whole, int64_t offset, LoDTensor& part) const {
    if (part.size() == 0) return;
    const int axis = AxisOf(whole.shape());
    const int64_t bytes = RunBytes(part, axis);
    cpu::CopyRows(whole.raw() + offset, RunBytes(whole, axis), part.raw(), bytes,
                  whole.shape().Product(0, axis), bytes);
  }

 private:
  int64_t axis_;
};

struct Concat : AlongAxis {
  using AlongAxis::AlongAxis;

  static void Describe(OpMaker& maker) {
    maker.AddComment("Joins tensors along an axis.");
    maker.AddInput("X", "Of one type, and of one shape but for the axis.").AnyType().Variadic();
    maker.AddOutput("Out", "Unless the axis is 0, has the LoD of the first input that has one.");
    DescribeAxis(maker);
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, Joined(context, 0)); }

  static void MakeGradient(GradientMaker& maker) {
    std::vector<std::string> inputs = {maker.OutputGrad(0)};
    std::vector<std::string> outputs;
    for (size_t i = 0; i < maker.op().inputs.size(); ++i) {
      inputs.push_back(maker.Input(i));
      outputs.push_back(maker.InputGrad(i));
    }
    maker.AddOp("concat_grad", std::move(inputs), std::move(outputs), maker.attrs());
  }

  void Run(KernelContext& context) const {
    LoDTensor& whole = context.Output(0);
    if (whole.size() == 0) return;
    const int axis = AxisOf(whole.shape());
    std::byte* to = whole.raw();
    for (size_t i = 0; i < context.InputCount(); ++i) {
      const int64_t bytes = RunBytes(context.Input(i), axis);
      cpu::CopyRows(context.Input(i).raw(), bytes, to, RunBytes(whole, axis),
                    whole.shape().Product(0, axis), bytes);
      to += bytes;
    }
  }
};

struct ConcatGrad : AlongAxis {
  using AlongAxis::AlongAxis;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `concat`: cuts OutGrad into parts shaped like the inputs.");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddInput("X", "The forward inputs.").ShapeOnly().Variadic();
    maker.AddOutput("XGrad", "Their gradients.").Optional().Variadic();
    DescribeAxis(maker);
  }

  void InferShape(ShapeContext& context) const {
    Require(context.OutputCount() < context.InputCount(), "there are ", context.OutputCount(),
            " outputs for only ", context.InputCount() - 1, " inputs X");
    context.RequireShape(0, "OutGrad", Joined(context, 1).shape);
    for (size_t i = 0; i < context.OutputCount(); ++i) context.SetOutput(i, context.Input(i + 1));
  }

  void Run(KernelContext& context) const {
    const LoDTensor& whole = context.Input(0);
    int64_t offset = 0;
    for (size_t i = 0; i < context.OutputCount(); ++i) {
      if (context.HasOutput(i)) CopyOut(whole, offset, context.Output(i));
      offset += RunBytes(context.Input(i + 1), AxisOf(whole.shape()));
    }
  }
};

class Split : public AlongAxis {
 public:
  explicit Split(const Attributes& attrs) : AlongAxis(attrs) {
    if (attrs.Find("sections") != nullptr) sections_ = attrs.Get<std::vector<int64_t>>("sections");
  }

  static void Describe(OpMaker& maker) {
    maker.AddComment("Cuts a tensor along an axis.");
    maker.AddInput("X", "A tensor of any type.").AnyType();
    maker.AddOutput("Out", "The parts. Unless the axis is 0, each has the LoD of X.").Variadic();
    DescribeAxis(maker);
    maker.AddAttr<std::vector<int64_t>>("sections", "Each part's extent. Left out, all are equal.")
        .Optional()
        .AtLeast(0)
        .AtMost(limits::kTensorElements);
    maker.Declare(OpTrait::kSplitsInput);
  }

  void InferShape(ShapeContext& context) const {
    VarMeta part = context.Input(0);
    const int axis = AxisOf(part.shape);
    RequireCuts(part.shape, axis, context.OutputCount());
    const int64_t extent = part.shape[axis];
    const int64_t equal_share =
        extent == kUnknown ? kUnknown : extent / static_cast<int64_t>(context.OutputCount());
    if (axis == 0) part.lod = {};
    for (size_t i = 0; i < context.OutputCount(); ++i) {
      part.shape = part.shape.With(axis, sections_.empty() ? equal_share : sections_[i]);
      context.SetOutput(i, part);
    }
  }

  static void MakeGradient(GradientMaker& maker) {
    std::vector<std::string> parts;
    parts.reserve(maker.op().outputs.size());
    for (size_t i = 0; i < maker.op().outputs.size(); ++i) parts.push_back(maker.OutputGrad(i));
    const std::string whole = maker.Apply("concat", std::move(parts), maker.attrs().Only({"axis"}));
    maker.AddOp("reshape_like", {whole, maker.Input(0)}, {maker.InputGrad(0)});
  }

  void Run(KernelContext& context) const {
    const LoDTensor& whole = context.Input(0);
    int64_t offset = 0;
    for (size_t i = 0; i < context.OutputCount(); ++i) {
      CopyOut(whole, offset, context.Output(i));
      offset += RunBytes(context.Output(i), AxisOf(whole.shape()));
    }
  }

 private:
  void RequireCuts(const Shape& shape, int axis, size_t parts) const {
    if (sections_.empty()) {
      Require(shape[axis] == kUnknown || shape[axis] % static_cast<int64_t>(parts) == 0, "axis ",
              axis, " of shape ", shape, " does not split into ", parts, " equal parts");
      return;
    }
    Require(sections_.size() == parts, "there are ", sections_.size(), " sections for ", parts,
            " outputs");
    int64_t total = 0;
    for (const int64_t section : sections_) total += section;
    Require(Compatible(total, shape[axis]), "the sections add up to ", total, ", but axis ", axis,
            " of shape ", shape, " has extent ", shape[axis]);
  }

  std::vector<int64_t> sections_;
};

HEDGEROW_REGISTER_OPERATOR("concat", Concat);
HEDGEROW_REGISTER_KERNEL("concat", kCpu, float, &Concat::Run);
HEDGEROW_REGISTER_KERNEL("concat", kCpu, int64_t, &Concat::Run);
HEDGEROW_REGISTER_OPERATOR("concat_grad", ConcatGrad);
HEDGEROW_REGISTER_KERNEL("concat_grad", kCpu, float, &ConcatGrad::Run);
HEDGEROW_REGISTER_OPERATOR("split", Split);
HEDGEROW_REGISTER_KERNEL("split", kCpu, float, &Split::Run);
HEDGEROW_REGISTER_KERNEL("split", kCpu, int64_t, &Split::Run);

}  // namespace
}  // namespace hedgerow
