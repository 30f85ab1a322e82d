#include "framework/operator.h"
#include "kernels/cpu/gemm.h"

namespace hedgerow {
namespace {

// A product of the first two inputs of an operator, each of which may be transposed.
struct Product {
  bool transpose_left = false;
  bool transpose_right = false;

  VarMeta InferShape(const ShapeContext& context, const char* right_port) const {
    const Shape& left = context.InputShape(0);
    const Shape& right = context.InputShape(1);
    Require(left.rank() == 2 && right.rank() == 2, "X and ", right_port,
            " must be matrices, but have shapes ", left, " and ", right);
    Require(Compatible(left[transpose_left ? 0 : 1], right[transpose_right ? 1 : 0]),
            "cannot multiply X of shape ", left, transpose_left ? ", transposed," : "", " by ",
            right_port, " of shape ", right, transpose_right ? ", transposed" : "",
            ": the inner extents differ");
    return {{left[transpose_left ? 1 : 0], right[transpose_right ? 0 : 1]},
            transpose_left ? Lod() : context.Input(0).lod};
  }

  void Run(KernelContext& context, cpu::Epilogue epilogue) const {
    const Shape& out = context.Output(0).shape();
    cpu::Gemm({context.InputData(0), transpose_left}, {context.InputData(1), transpose_right},
              out[0], out[1], context.Input(0).shape()[transpose_left ? 0 : 1],
              context.OutputData(0), epilogue);
  }

  void MakeGradient(GradientMaker& maker, const std::string& gradient) const {
    const std::string left = maker.Input(0);
    const std::string right = maker.Input(1);
    if (transpose_left) {
      Product{transpose_right, true}.AddAsGradient(maker, 0, right, gradient);
    } else {
      Product{false, !transpose_right}.AddAsGradient(maker, 0, gradient, right);
    }
    if (transpose_right) {
      Product{true, transpose_left}.AddAsGradient(maker, 1, gradient, left);
    } else {
      Product{!transpose_left, false}.AddAsGradient(maker, 1, left, gradient);
    }
  }

  // Makes this product of `left` and `right` the gradient of input `i`.
  void AddAsGradient(GradientMaker& maker, size_t i, const std::string& left,
                     const std::string& right) const {
    const std::string target = maker.InputGrad(i);
    if (target.empty()) return;
    const Attributes attrs{{"transpose_x", transpose_left}, {"transpose_y", transpose_right}};
    if (maker.Meta(maker.Input(0)).lod.depth() == 0 &&
        maker.Meta(maker.Input(1)).lod.depth() == 0) {
      maker.AddOp("matmul", {left, right}, {target}, attrs);
    } else {
      // The product may come out with another LoD than its variable has.
      maker.AddOp("reshape_like", {maker.Apply("matmul", {left, right}, attrs), maker.Input(i)},
                  {target});
    }
  }
};

// Either the examples are the rows of X, or the product sums over the examples of both inputs.
bool ProductKeepsExamples(std::span<const SharedInput> inputs, const Attributes& attrs) {
  const bool sums = attrs.Get<bool>("transpose_x");
  return inputs[1].is_batch ? sums && !attrs.Get<bool>("transpose_y") : !sums;
}

class Matmul {
 public:
  explicit Matmul(const Attributes& attrs)
      : product_{attrs.Get<bool>("transpose_x"), attrs.Get<bool>("transpose_y")} {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("The matrix product of X and Y.");
    maker.AddInput("X", "[m, k], or [k, m] if transposed.");
    maker.AddInput("Y", "[k, n], or [n, k] if transposed.");
    maker.AddOutput("Out", "[m, n], with the LoD of X unless that is transposed.");
    maker.AddAttr<bool>("transpose_x", "Whether to use the transpose of X.").SetDefault(false);
    maker.AddAttr<bool>("transpose_y", "Whether to use the transpose of Y.").SetDefault(false);
    maker.SharesBatches({.maybe_batches = {1}, .adds_up = true, .allows = &ProductKeepsExamples});
  }

  void InferShape(ShapeContext& context) const {
    context.SetOutput(0, product_.InferShape(context, "Y"));
  }

  void MakeGradient(GradientMaker& maker) const {
    product_.MakeGradient(maker, maker.OutputGrad(0));
  }

  void Run(KernelContext& context) const { product_.Run(context, {}); }

 private:
  Product product_;
};

class FusedFc {
 public:
  explicit FusedFc(const Attributes& attrs) : relu_(attrs.Get<bool>("relu")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "X W + B and an optional relu, in one pass over memory. It gives the same bits as "
        "`matmul`, "
        "`add` and `relu`, which fusion replaces with it.");
    maker.AddInput("X", "[rows, in].");
    maker.AddInput("W", "[in, size].");
    maker.AddInput("B", "[size].").Optional();
    maker.AddOutput("Out", "[rows, size], with the LoD of X.");
    maker.AddAttr<bool>("relu", "Whether to end with max(., 0).").SetDefault(false);
    maker.SharesBatches({.never_batches = {1, 2}});
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta out = Product().InferShape(context, "W");
    if (context.HasInput(2)) context.RequireShape(2, "B", {out.shape[1]});
    context.SetOutput(0, out);
  }

  void MakeGradient(GradientMaker& maker) const {
    std::string gradient = maker.OutputGrad(0);
    if (relu_) gradient = maker.Apply("relu_grad", {maker.Output(0), gradient});
    Product().MakeGradient(maker, gradient);
    if (!maker.Input(2).empty()) {
      maker.AddOp("reduce_like", {gradient, maker.Input(2)}, {maker.InputGrad(2)});
    }
  }

  void Run(KernelContext& context) const { Product().Run(context, {context.InputData(2), relu_}); }

 private:
  bool relu_;
};

class GatedMatmul {
 public:
  explicit GatedMatmul(const Attributes& attrs) : gain_(attrs.Get<float>("gain")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("A layer's gradient for its input, relu_grad and any dropout_grad, fused.");
    maker.Internal();
    maker.AddInput("X", "[m, k].");
    maker.AddInput("Y", "[n, k].");
    maker.AddInput("Gate", "[m, n]: what the relu, or else the dropout, gave.");
    maker.AddOutput("Out", "Like Gate: X times transposed Y where that is above 0, and else 0.");
    maker.AddAttr<float>("gain", "A factor for the product.").SetDefault(1);
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(2, "Gate", kProduct.InferShape(context, "Y").shape);
    context.SetOutput(0, context.Input(2));
  }

  void Run(KernelContext& context) const {
    kProduct.Run(context, {.gate = context.InputData(2), .gain = gain_});
  }

 private:
  static constexpr Product kProduct{false, true};
  float gain_;
};

HEDGEROW_REGISTER_OPERATOR("gated_matmul", GatedMatmul);
HEDGEROW_REGISTER_KERNEL("gated_matmul", kCpu, float, &GatedMatmul::Run);
HEDGEROW_REGISTER_OPERATOR("matmul", Matmul);
HEDGEROW_REGISTER_KERNEL("matmul", kCpu, float, &Matmul::Run);
HEDGEROW_REGISTER_OPERATOR("fused_fc", FusedFc);
HEDGEROW_REGISTER_KERNEL("fused_fc", kCpu, float, &FusedFc::Run);

}  // namespace
}  // namespace hedgerow
