#include <optional>

#include "framework/operator.h"
#include "kernels/cpu/integer_gemm.h"
#include "kernels/cpu/keyed_gemm.h"
#include "operators/sparse/bags.h"

// What the passes put in place of a layer's product, where its input repeats the rows of keys or
// its weights are rounded to INT8.
namespace hedgerow {
namespace {

class GroupFields {
 public:
  explicit GroupFields(const Attributes& attrs) : fields_(attrs.Get<int64_t>("fields")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Finds the examples that have the same ids and values in a field.");
    maker.Internal();
    maker.MayRunAhead();
    maker.AddInput("Ids", "With a sequence for each field of each example.").Type(DataType::kInt64);
    maker.AddInput("Values", "One for each id.").Optional();
    maker.AddOutput("Groups", "[fields, examples].");
    maker.AddAttr<int64_t>("fields", "Their number.").AtLeast(1);
  }

  void InferShape(ShapeContext& context) const {
    const Lod& lod = context.Input(0).lod;
    const int64_t bags = lod[lod.depth() - 1].sequences();
    context.SetOutput(0, {.shape = {fields_, bags == kUnknown ? kUnknown : bags / fields_},
                          .dtype = DataType::kInt32});
  }

  void Run(KernelContext& context) {
    const LoDTensor& ids = context.Input(0);
    // Values that do not fit the ids are left for their pool to refuse.
    const bool valued = context.HasInput(1) && context.Input(1).size() == ids.size();
    LoDTensor& groups = context.Output(0);
    cpu::GroupBags(ids.data<uint64_t>(), valued ? context.InputData(1) : nullptr,
                   finder_.Find(ids.lod(), ids.lod().depth() - 1).offsets, groups.shape()[1],
                   fields_, groups.data<int32_t>());
  }

 private:
  int64_t fields_;
  BagFinder finder_;
};

// An operator whose first input, X, has runs of columns that the groups of its third share.
class OnFields {
 public:
  explicit OnFields(const Attributes& attrs)
      : first_(attrs.Get<int64_t>("first")), width_(attrs.Get<int64_t>("width")) {}

 protected:
  static void DescribeFields(OpMaker& maker) {
    maker.Internal();
    maker.AddInput("X", "[rows, in].");
    maker.AddInput("W", "[in, size].");
    maker.AddInput("Groups", "From group_fields.").Type(DataType::kInt32).Optional();
    maker.AddAttr<int64_t>("first", "The column of X at which the fields start.").SetDefault(0);
    maker.AddAttr<int64_t>("width", "The columns of each field.").SetDefault(0);
  }

  // Returns that of X W.
  static VarMeta ProductMeta(const ShapeContext& context) {
    context.RequireShape(0, "X", {kUnknown, context.InputShape(1)[0]});
    const int64_t rows = context.InputShape(0)[0];
    if (context.HasInput(2)) context.RequireShape(2, "Groups", {kUnknown, rows});
    return {{rows, context.InputShape(1)[1]}, context.Input(0).lod};
  }

  cpu::KeyedColumns FieldsOf(const KernelContext& context) const {
    if (!context.HasInput(2)) return {};
    return {first_, context.Input(2).shape()[0], width_, context.Input(2).data<int32_t>()};
  }

 private:
  int64_t first_;
  int64_t width_;
};

class KeyedFc : public OnFields {
 public:
  explicit KeyedFc(const Attributes& attrs) : OnFields(attrs), relu_(attrs.Get<bool>("relu")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("fused_fc, with one product for each group of each field.");
    DescribeLayer(maker);
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta out = ProductMeta(context);
    if (context.HasInput(3)) context.RequireShape(3, "B", {out.shape[1]});
    context.SetOutput(0, out);
  }

  void Run(KernelContext& context) const {
    const Shape& w = context.Input(1).shape();
    cpu::KeyedGemm(context.InputData(0), FieldsOf(context), context.InputData(1),
                   context.Input(0).shape()[0], w[1], w[0], context.OutputData(0),
                   EpilogueOf(context));
  }

 protected:
  static void DescribeLayer(OpMaker& maker) {
    DescribeFields(maker);
    maker.AddInput("B", "[size].").Optional();
    maker.AddOutput("Out", "[rows, size], with the LoD of X.");
    maker.AddAttr<bool>("relu", "Whether to end with max(., 0).").SetDefault(false);
  }

  cpu::Epilogue EpilogueOf(const KernelContext& context) const {
    return {context.InputData(3), relu_};
  }

 private:
  bool relu_;
};

class IntegerFc : public KeyedFc {
 public:
  using KeyedFc::KeyedFc;

  static void Describe(OpMaker& maker) {
    maker.AddComment("fused_fc or keyed_fc in integers. It packs W once, so W must never change.");
    DescribeLayer(maker);
  }

  void RunInIntegers(KernelContext& context) {
    const cpu::KeyedColumns fields = FieldsOf(context);
    const Shape& w = context.Input(1).shape();
    if (!weights_) weights_.emplace(context.InputData(1), w[0], w[1], fields);
    cpu::IntegerGemm(context.InputData(0), context.Input(0).shape()[0], *weights_, fields.groups,
                     context.OutputData(0), EpilogueOf(context));
  }

 private:
  std::optional<cpu::IntegerMatrix> weights_;
};

class KeyedFcGrad : public OnFields {
 public:
  explicit KeyedFcGrad(const Attributes& attrs)
      : OnFields(attrs), all_columns_(attrs.Get<bool>("all_columns")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Both gradients of keyed_fc's product.");
    DescribeFields(maker);
    maker.AddInput("OutGrad", "[rows, size].");
    maker.AddOutput("WGrad", "Like W.");
    maker.AddOutput("XGrad", "Right only in its sum over the rows of each group.");
    maker.AddAttr<bool>("all_columns", "Whether XGrad is read outside the fields.");
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(3, "OutGrad", ProductMeta(context).shape);
    context.SetOutput(0, {context.InputShape(1)});
    context.SetOutput(1, {context.InputShape(0), context.Input(3).lod});
  }

  void Run(KernelContext& context) const {
    const Shape& w = context.Input(1).shape();
    cpu::KeyedGemmGrad(context.InputData(0), FieldsOf(context), context.InputData(1),
                       context.InputData(3), context.Input(0).shape()[0], w[1], w[0],
                       {context.OutputData(0), context.OutputData(1), all_columns_});
  }

 private:
  bool all_columns_;
};

HEDGEROW_REGISTER_OPERATOR("group_fields", GroupFields);
HEDGEROW_REGISTER_KERNEL("group_fields", kCpu, int64_t, &GroupFields::Run);
HEDGEROW_REGISTER_OPERATOR("keyed_fc", KeyedFc);
HEDGEROW_REGISTER_KERNEL("keyed_fc", kCpu, float, &KeyedFc::Run);
HEDGEROW_REGISTER_OPERATOR("integer_fc", IntegerFc);
HEDGEROW_REGISTER_KERNEL("integer_fc", kCpu, float, &IntegerFc::RunInIntegers);
HEDGEROW_REGISTER_OPERATOR("keyed_fc_grad", KeyedFcGrad);
HEDGEROW_REGISTER_KERNEL("keyed_fc_grad", kCpu, float, &KeyedFcGrad::Run);

}  // namespace
}  // namespace hedgerow
