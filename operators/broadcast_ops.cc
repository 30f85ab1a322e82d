#include <algorithm>

#include "framework/operator.h"
#include "kernels/cpu/binary.h"
#include "kernels/cpu/reduce.h"

// Operators that give their output the shape and the LoD of another variable, or a stated shape.
namespace hedgerow {
namespace {

void RequireBroadcastsTo(const char* from_port, const Shape& from, const char* to_port,
                         const Shape& to) {
  bool fits = from.rank() <= to.rank();
  for (int axis = 0; fits && axis < from.rank(); ++axis) {
    fits = from[axis] == 1 || Compatible(from[axis], to[axis + to.rank() - from.rank()]);
  }
  Require(fits, from_port, " has shape ", from, ", which does not broadcast to the shape ", to,
          " of ", to_port);
}

void DescribeLike(OpMaker& maker, const char* port) {
  maker.AddInput(port, "Only its shape and LoD are used.").AnyType().ShapeOnly().NoGradient();
  maker.AddOutput("Out", StrCat("FP32, with the shape and LoD of ", port, "."));
}

void SetOutputLike(ShapeContext& context, size_t input) {
  context.SetOutput(0, {context.InputShape(input), context.Input(input).lod});
}

struct BroadcastLike {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Repeats X to the shape of Like, by NumPy's broadcasting.");
    maker.AddInput("X", "The values to repeat.");
    DescribeLike(maker, "Like");
    maker.SharesBatches({.maybe_batches = {0, 1}, .allows = &BroadcastKeepsExamples});
  }

  static void InferShape(ShapeContext& context) {
    RequireBroadcastsTo("X", context.InputShape(0), "Like", context.InputShape(1));
    SetOutputLike(context, 1);
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("reduce_like", {maker.OutputGrad(0), maker.Input(0)}, {maker.InputGrad(0)});
  }

  static void Run(KernelContext& context) {
    cpu::Broadcast(context.InputData(0), context.Input(0).shape().dims(), context.OutputData(0),
                   context.Output(0).shape().dims());
  }
};

class ReduceLike {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("Sums X down to the shape of Like: the gradient of broadcasting Like to X.");
    maker.AddInput("X", "The values to sum.");
    DescribeLike(maker, "Like");
    maker.SharesBatches({.maybe_batches = {1}, .adds_up = true, .allows = &BroadcastKeepsExamples});
  }

  static void InferShape(ShapeContext& context) {
    RequireBroadcastsTo("Like", context.InputShape(1), "X", context.InputShape(0));
    SetOutputLike(context, 1);
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("broadcast_like", {maker.OutputGrad(0), maker.Input(0)}, {maker.InputGrad(0)});
  }

  void Run(KernelContext& context) {
    cpu::Reduce(cpu::ReduceOp::kSum, context.InputData(0), context.Input(0).shape().dims(),
                context.OutputData(0), context.Output(0).shape().dims(), scratch_);
  }

 private:
  std::vector<float> scratch_;
};

class FillLike {
 public:
  explicit FillLike(const Attributes& attrs) : value_(attrs.Get<float>("value")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("A constant in the shape of X.");
    DescribeLike(maker, "X");
    DescribeValue(maker);
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) { SetOutputLike(context, 0); }

  void Run(KernelContext& context) const {
    float* out = context.OutputData(0);
    cpu::ParallelBlocks(
        context.Output(0).size(), cpu::kTaskElements,
        [&](int64_t begin, int64_t end) { std::fill(out + begin, out + end, value_); });
  }

 protected:
  static void DescribeValue(OpMaker& maker) {
    maker.AddAttr<float>("value", "The value of every element.").SetDefault(0);
  }

 private:
  float value_;
};

class FillShape : public FillLike {
 public:
  explicit FillShape(const Attributes& attrs)
      : FillLike(attrs), shape_(attrs.Get<std::vector<int64_t>>("shape")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("A constant.");
    maker.AddOutput("Out", "FP32.");
    maker.AddAttr<std::vector<int64_t>>("shape", "Its extents.").AtLeast(0);
    DescribeValue(maker);
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, {shape_}); }

 private:
  Shape shape_;
};

HEDGEROW_REGISTER_OPERATOR("broadcast_like", BroadcastLike);
HEDGEROW_REGISTER_KERNEL("broadcast_like", kCpu, float, &BroadcastLike::Run);
HEDGEROW_REGISTER_OPERATOR("reduce_like", ReduceLike);
HEDGEROW_REGISTER_KERNEL("reduce_like", kCpu, float, &ReduceLike::Run);
HEDGEROW_REGISTER_OPERATOR("fill", FillShape);
HEDGEROW_REGISTER_KERNEL("fill", kCpu, float, &FillLike::Run);
HEDGEROW_REGISTER_OPERATOR("fill_like", FillLike);
HEDGEROW_REGISTER_KERNEL("fill_like", kCpu, float, &FillLike::Run);
HEDGEROW_REGISTER_KERNEL("fill_like", kCpu, int64_t, &FillLike::Run);

}  // namespace
}  // namespace hedgerow
