#include "framework/operator.h"
#include "framework/tensor/sparse_pattern.h"
#include "kernels/cpu/sparse_gemm.h"

// What the passes put between a sparse parameter and the rest of a program. While a program is
// compiled, such a parameter and its gradient have the declared shape; in a step they are vectors
// of entries. So these operators take the declared shape from an attribute.
namespace hedgerow {
namespace {

const SparsePattern& PatternOf(const KernelContext& context, size_t input = 0) {
  const SparsePattern* pattern = context.InputVar(input).parameter().pattern().get();
  Require(pattern != nullptr, Quoted{context.InputName(input)}, " is not stored as sparse");
  return *pattern;
}

// An operator that sees W in its declared shape.
class ShapedWeights {
 public:
  explicit ShapedWeights(const Attributes& attrs)
      : shape_(attrs.Get<std::vector<int64_t>>("shape")) {}

 protected:
  static void DescribeWeights(OpMaker& maker) {
    maker.Internal();
    maker.AddInput("W", "A sparse parameter.");
    maker.AddAttr<std::vector<int64_t>>("shape", "That of W, as declared.");
  }
  const Shape& shape() const { return shape_; }

 private:
  Shape shape_;
};

struct SparseToDense : ShapedWeights {
  using ShapedWeights::ShapedWeights;

  static void Describe(OpMaker& maker) {
    maker.AddComment("A dense copy of a sparse parameter.");
    DescribeWeights(maker);
    maker.AddOutput("Out", "With zeros outside the pattern.");
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, {shape()}); }

  static void Run(KernelContext& context) {
    PatternOf(context).Scatter(context.InputData(0), context.OutputData(0));
  }
};

struct PatternEntries : ShapedWeights {
  using ShapedWeights::ShapedWeights;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The elements of a dense gradient that a sparse parameter stores.");
    DescribeWeights(maker);
    maker.AddInput("Grad", "Of the declared shape.");
    maker.AddOutput("Out", "Like W.");
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(1, "Grad", shape());
    context.SetOutput(0, context.Input(0));
  }

  static void Run(KernelContext& context) {
    PatternOf(context).Gather(context.InputData(1), context.OutputData(0));
  }
};

class SparseFc : public ShapedWeights {
 public:
  explicit SparseFc(const Attributes& attrs)
      : ShapedWeights(attrs),
        transpose_(attrs.Get<bool>("transpose")),
        relu_(attrs.Get<bool>("relu")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("X W + B and an optional relu, by the entries of W alone.");
    DescribeWeights(maker);
    maker.AddInput("X", "[rows, in].");
    maker.AddInput("B", "[size].").Optional();
    maker.AddOutput("Out", "[rows, size], with the LoD of X.");
    maker.AddAttr<bool>("transpose", "Whether W is [size, in].").SetDefault(false);
    maker.AddAttr<bool>("relu", "Whether to end with max(., 0).").SetDefault(false);
  }

  void InferShape(ShapeContext& context) const {
    const int64_t size = shape()[transpose_ ? 0 : 1];
    context.RequireShape(1, "X", {kUnknown, shape()[transpose_ ? 1 : 0]});
    if (context.HasInput(2)) context.RequireShape(2, "B", {size});
    context.SetOutput(0, {{context.InputShape(1)[0], size}, context.Input(1).lod});
  }

  void Bind(KernelContext& context) {
    matrix_ = {PatternOf(context).Rows(transpose_), cpu::SparseTileRows()};
  }

  void Run(KernelContext& context) {
    cpu::SparseGemm(context.InputData(1), context.Input(1).shape()[0], matrix_,
                    context.InputData(0), context.OutputData(0), {context.InputData(2), relu_});
  }

 private:
  bool transpose_;
  bool relu_;
  cpu::BandedMatrix matrix_;
};

class SparseLayers {
 public:
  explicit SparseLayers(const Attributes& attrs)
      : in_(attrs.Get<int64_t>("in")),
        size_(attrs.Get<int64_t>("size")),
        relus_(attrs.Get<std::vector<int64_t>>("relus")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Several sparse_fc in a row, fused.");
    maker.Internal();
    maker.AddInput("X", "[rows, in].");
    maker.AddInput("Layers", "The W and the B of each.").Optional().Variadic();
    maker.AddOutput("Out", "[rows, size], with the LoD of X.");
    maker.AddAttr<int64_t>("in", "The height of the first W.");
    maker.AddAttr<int64_t>("size", "The width of the last.");
    maker.AddAttr<std::vector<int64_t>>("relus", "For each, 1 if it ends with max(., 0).");
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(0, "X", {kUnknown, in_});
    context.SetOutput(0, {{context.InputShape(0)[0], size_}, context.Input(0).lod});
  }

  void Bind(KernelContext& context) {
    for (size_t i = 0; i < relus_.size(); ++i) {
      matrices_.emplace_back(PatternOf(context, 1 + 2 * i).Rows(false), cpu::SparseTileRows());
    }
  }

  void Run(KernelContext& context) {
    layers_.clear();
    for (size_t i = 0; i < relus_.size(); ++i) {
      layers_.push_back({&matrices_[i],
                         context.InputData(1 + 2 * i),
                         {context.InputData(2 + 2 * i), relus_[i] != 0}});
    }
    cpu::SparseLayers(context.InputData(0), context.Input(0).shape()[0], layers_,
                      context.OutputData(0));
  }

 private:
  int64_t in_;
  int64_t size_;
  std::vector<int64_t> relus_;
  std::vector<cpu::BandedMatrix> matrices_;
  std::vector<cpu::SparseLayer> layers_;
};

class SparseFcGrad : public ShapedWeights {
 public:
  using ShapedWeights::ShapedWeights;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The elements of transposed Left times Right that a sparse parameter stores.");
    DescribeWeights(maker);
    maker.AddInput("Left", "[rows, the height of W].");
    maker.AddInput("Right", "[rows, the width of W].");
    maker.AddOutput("Out", "Like W.");
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(1, "Left", {kUnknown, shape()[0]});
    context.RequireShape(2, "Right", {context.InputShape(1)[0], shape()[1]});
    context.SetOutput(0, context.Input(0));
  }

  void Bind(KernelContext& context) { rows_ = PatternOf(context).Rows(false); }

  void Run(KernelContext& context) {
    const int64_t examples = context.Input(1).shape()[0];
    scratch_.Resize({cpu::SampledGemmScratch(examples, rows_)});
    cpu::SampledGemm(context.InputData(1), context.InputData(2), examples, rows_, scratch_.data(),
                     context.OutputData(0));
  }

 private:
  cpu::SparseRows rows_;
  LoDTensor scratch_;
};

HEDGEROW_REGISTER_OPERATOR("sparse_to_dense", SparseToDense);
HEDGEROW_REGISTER_KERNEL("sparse_to_dense", kCpu, float, &SparseToDense::Run);
HEDGEROW_REGISTER_OPERATOR("pattern_entries", PatternEntries);
HEDGEROW_REGISTER_KERNEL("pattern_entries", kCpu, float, &PatternEntries::Run);
HEDGEROW_REGISTER_OPERATOR("sparse_fc", SparseFc);
HEDGEROW_REGISTER_KERNEL("sparse_fc", kCpu, float, &SparseFc::Run);
HEDGEROW_REGISTER_OPERATOR("sparse_layers", SparseLayers);
HEDGEROW_REGISTER_KERNEL("sparse_layers", kCpu, float, &SparseLayers::Run);
HEDGEROW_REGISTER_OPERATOR("sparse_fc_grad", SparseFcGrad);
HEDGEROW_REGISTER_KERNEL("sparse_fc_grad", kCpu, float, &SparseFcGrad::Run);

}  // namespace
}  // namespace hedgerow
