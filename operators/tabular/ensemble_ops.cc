#include "framework/operator.h"
#include "kernels/cpu/copy.h"
#include "kernels/cpu/gemm.h"

// Several small networks side by side, as a tensor of [rows, members, width].
namespace hedgerow {
namespace {

// One member's matrix at a time, taken out of such a tensor or put into it.
class MemberMatrices {
 public:
  // Call it before the members' tasks, which may then run together.
  void Fit(const Shape& shape) {
    rows_ = shape[0];
    members_ = shape[1];
    width_ = shape[2];
    scratch_.Resize({shape.elements()});
  }

  float* Of(int64_t member) { return scratch_.data() + member * rows_ * width_; }

  const float* Take(const LoDTensor& from, int64_t member) {
    const int64_t bytes = width_ * int64_t{sizeof(float)};
    cpu::CopyRows(from.raw() + member * bytes, members_ * bytes,
                  reinterpret_cast<std::byte*>(Of(member)), bytes, rows_, bytes);
    return Of(member);
  }

  void Put(int64_t member, LoDTensor& to) {
    const int64_t bytes = width_ * int64_t{sizeof(float)};
    cpu::CopyRows(reinterpret_cast<const std::byte*>(Of(member)), bytes, to.raw() + member * bytes,
                  members_ * bytes, rows_, bytes);
  }

 private:
  int64_t rows_ = 0;
  int64_t members_ = 0;
  int64_t width_ = 0;
  LoDTensor scratch_;
};

// Returns the shape of the product.
Shape CheckShapes(const ShapeContext& context) {
  const Shape& x = context.InputShape(0);
  const Shape& w = context.InputShape(1);
  Require(x.rank() == 3 && w.rank() == 3 && Compatible(x[1], w[0]) && Compatible(x[2], w[1]),
          "X has shape ", x, " and W ", w,
          ", but they must be [rows, members, in] and [members, in, size]");
  return {x[0], w[0], w[2]};
}

class MemberMatmul {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("Multiplies each member's part of X by that member's matrix.");
    maker.AddInput("X", "[rows, members, in].");
    maker.AddInput("W", "[members, in, size].");
    maker.AddOutput("Out", "[rows, members, size], with the LoD of X.");
    maker.SharesBatches({.never_batches = {1}});
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, {CheckShapes(context), context.Input(0).lod});
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("member_matmul_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(0), maker.InputGrad(1)});
  }

  void Run(KernelContext& context) {
    const Shape& w = context.Input(1).shape();
    LoDTensor& out = context.Output(0);
    x_.Fit(context.Input(0).shape());
    out_.Fit(out.shape());
    cpu::ParallelFor(w[0], [&](int64_t member) {
      cpu::Gemm({x_.Take(context.Input(0), member)}, {context.InputData(1) + member * w[1] * w[2]},
                out.shape()[0], w[2], w[1], out_.Of(member));
      out_.Put(member, out);
    });
  }

 private:
  MemberMatrices x_;
  MemberMatrices out_;
};

class MemberMatmulGrad {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `member_matmul`.");
    maker.AddInput("X", "[rows, members, in].");
    maker.AddInput("W", "[members, in, size].");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.").Optional();
    maker.AddOutput("WGrad", "The gradient of W.").Optional();
    maker.SharesBatches({.never_batches = {1}, .adds_up = true});
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(2, "OutGrad", CheckShapes(context));
    context.SetOutput(0, context.Input(0));
    context.SetOutput(1, {context.InputShape(1)});
  }

  void Run(KernelContext& context) {
    const Shape& w = context.Input(1).shape();
    const int64_t rows = context.Input(0).shape()[0];
    x_.Fit(context.Input(0).shape());
    out_.Fit(context.Input(2).shape());
    cpu::ParallelFor(w[0], [&](int64_t member) {
      const int64_t own = member * w[1] * w[2];
      const float* out_grad = out_.Take(context.Input(2), member);
      if (context.HasOutput(1)) {
        cpu::Gemm({x_.Take(context.Input(0), member), true}, {out_grad}, w[1], w[2], rows,
                  context.OutputData(1) + own);
      }
      if (!context.HasOutput(0)) return;
      cpu::Gemm({out_grad}, {context.InputData(1) + own, true}, rows, w[1], w[2], x_.Of(member));
      x_.Put(member, context.Output(0));
    });
  }

 private:
  MemberMatrices x_;
  MemberMatrices out_;
};

class EnsembleFc {
 public:
  explicit EnsembleFc(const Attributes& attrs)
      : size_(attrs.Get<int64_t>("size")),
        members_(attrs.GetOptional<int64_t>("members")),
        activation_(attrs.Get<std::string>("activation")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "A fully connected layer for each member of an ensemble. Members that read the same input "
        "share one matrix product. A layer named NAME owns `NAME.w` and `NAME.b`, which start "
        "uniform within 1 / sqrt(in).");
    maker.AddInput("X", "[rows, in] for all members, or [rows, members, in].");
    maker.AddOutput("Out", "[rows, members, size].");
    maker.AddAttr<int64_t>("size", "The outputs of each member.").AtLeast(1).AtMost(1 << 20);
    maker.AddAttr<int64_t>("members", "Needed if X is [rows, in].")
        .Optional()
        .AtLeast(1)
        .AtMost(1024);
    maker.AddAttr<std::string>("activation", "The operator to end with.")
        .SetDefault("none")
        .OneOf({"none", "relu", "sigmoid", "tanh"});
  }

  void Expand(LayerBuilder& builder) const {
    const std::string x = builder.Input(0);
    const Shape shape = builder.Meta(x).shape;
    Require(shape.rank() == 2 ? members_.has_value()
                              : shape.rank() == 3 && members_.value_or(shape[1]) == shape[1],
            "X has shape ", shape,
            ", but must be [rows, members, in], or [rows, in] with 'members'");
    const double bound = 1 / std::sqrt(static_cast<double>(std::max<int64_t>(shape.back(), 1)));
    const auto parameter = [&](const char* suffix, const Shape& own) {
      return builder.AddParameter(suffix, own,
                                  {"uniform_random", {{"min", -bound}, {"max", bound}}});
    };
    const int64_t members = members_.value_or(shape[1]);
    std::string out;
    if (shape.rank() == 2) {
      out = builder.Apply("matmul", {x, parameter("w", {shape[1], members * size_})});
      out = builder.Apply("add", {out, parameter("b", {members * size_})});
    } else {
      out = builder.Apply("member_matmul", {x, parameter("w", {members, shape[2], size_})});
      out = builder.Apply("add", {out, parameter("b", {members, size_})});
    }
    if (activation_ != "none") out = builder.Apply(activation_, {out});
    builder.AddOp("reshape", {out}, {builder.Output(0)},
                  {{"shape", std::vector<int64_t>{0, members, size_}}});
  }

 private:
  int64_t size_;
  std::optional<int64_t> members_;
  std::string activation_;
};

HEDGEROW_REGISTER_OPERATOR("member_matmul", MemberMatmul);
HEDGEROW_REGISTER_KERNEL("member_matmul", kCpu, float, &MemberMatmul::Run);
HEDGEROW_REGISTER_OPERATOR("member_matmul_grad", MemberMatmulGrad);
HEDGEROW_REGISTER_KERNEL("member_matmul_grad", kCpu, float, &MemberMatmulGrad::Run);
HEDGEROW_REGISTER_OPERATOR("ensemble_fc", EnsembleFc);

}  // namespace
}  // namespace hedgerow
