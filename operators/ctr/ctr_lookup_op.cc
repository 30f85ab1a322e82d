// ctr_lookup and its gradient, and the steps into which the dedup_keys pass splits them.

#include "kernels/cpu/pool.h"
#include "operators/ctr/puller.h"
#include "operators/ctr/tally.h"
#include "operators/sparse/row_reader.h"

namespace hedgerow::ctr {
namespace {

void DescribeIds(OpMaker& maker) {
  maker
      .AddInput("Ids",
                "The keys: [examples], [examples, fields], or [ids] with an LoD of each example's "
                "ids, or of each example's fields and each field's ids.")
      .Type(DataType::kInt64)
      .NoGradient();
}

PortSpec& DescribeLabel(OpMaker& maker) {
  return maker.AddInput("Label", "Each example's click, from 0 to 1.").NoGradient();
}

void DescribePush(OpMaker& maker) {
  maker.AddOutput("W@PUSH",
                  "For each distinct id: its shows, its clicks, the summed gradients of its scalar "
                  "and its vector, and for each of `widths` its shows in slots of that width.");
}

class Lookup {
 public:
  explicit Lookup(const Attributes& attrs)
      : padding_(PaddingOf(attrs)), pulled_(Widths(attrs).pulled()) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Reads [show, click, scalar, vector] for each id, with zeros for what a key has not "
        "earned. In training it counts the ids, and gives a row to each that the table admits. "
        "Scoring never changes the table.");
    DescribeTable(maker).ChangedUnlessStatic();
    DescribeIds(maker);
    DescribeLabel(maker).Optional().comment += " Only the gradient reads it.";
    maker.AddOutput("Out", "The shape of Ids and then 3 + the widest vector, with the LoD of Ids.");
    DescribePadding(maker);
    Tally::DescribeAttrs(maker);
    maker.SharesBatches({.never_batches = {0}});
    maker.Declare(OpTrait::kLooksUpIds);
  }

  void InferShape(ShapeContext& context) const {
    Tally::CheckIds(context.Input(1));
    context.SetOutput(0, RowsMeta(context.Input(1), pulled_.width()));
  }

  static void MakeGradient(GradientMaker& maker) {
    Require(!maker.Input(2).empty(), "training needs the input Label, to count clicks");
    maker.AddOp("ctr_lookup_grad",
                {maker.Input(0), maker.Input(1), maker.Input(2), maker.OutputGrad(0)},
                {maker.InputGrad(0)}, maker.attrs());
  }

  void Bind(KernelContext& context) { puller_.Bind(context); }

  void Run(KernelContext& context) {
    const LoDTensor& ids = context.Input(1);
    groups_.Build(KeysOf(ids), padding_);
    puller_.Pull(context, groups_.keys(), groups_.offsets(), pulled_);
    cpu::Gather({pulled_.values(), pulled_.width(), groups_.index()}, ids.size(),
                context.OutputData(0));
  }

 private:
  std::optional<uint64_t> padding_;
  KeyGroups groups_;
  Puller puller_;
  SelectedRows pulled_;
};

class LookupGrad : public Tally {
 public:
  explicit LookupGrad(const Attributes& attrs)
      : Tally(attrs), padding_(PaddingOf(attrs)), summed_(widths().pulled()) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The gradient of ctr_lookup, for ctr_push. `sum` merges those of several lookups.");
    DescribeTable(maker).ShapeOnly();
    DescribeIds(maker);
    DescribeLabel(maker);
    maker.AddInput("Out@GRAD", "A row for each id. Its first two columns are ignored.");
    DescribePush(maker);
    DescribePadding(maker);
    DescribeAttrs(maker);
    maker.SharesBatches({.never_batches = {0}});
    maker.Declare(OpTrait::kLookupGradient);
  }

  void InferShape(ShapeContext& context) const {
    Tally::InferShape(context);
    context.RequireShape(3, "Out@GRAD", context.InputShape(1).Append(summed_.width()));
  }

  void Run(KernelContext& context) {
    groups_.Build(KeysOf(context.Input(1)), padding_);
    summed_.SetKeys(groups_.keys());
    cpu::SumGroups({context.InputData(3), summed_.width()}, groups_.offsets(), groups_.order(),
                   summed_.size(), summed_.values());
    Count(context, groups_.index(), summed_);
  }

 private:
  std::optional<uint64_t> padding_;
  KeyGroups groups_;
  SelectedRows summed_;
};

class PullRows : public Puller {
 public:
  explicit PullRows(const Attributes& attrs) : width_(Widths(attrs).pulled()) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Reads the rows of distinct keys, as ctr_lookup does.");
    maker.Internal();
    DescribeTable(maker).ChangedUnlessStatic();
    maker.AddInput("Keys", "From unique_keys.").Type(DataType::kInt64);
    maker.AddInput("Offsets", "From unique_keys.").Type(DataType::kInt32);
    maker.AddOutput("Pulled", "The rows, and where the table holds their scalars.");
    Widths::Describe(maker);
    maker.Declare(OpTrait::kPullsRows);
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, SelectedRowsMeta(width_)); }

  void Run(KernelContext& context) {
    Pull(context, KeysOf(context.Input(1)), context.Input(2).data<int32_t>(),
         context.OutputVar(0).rows());
  }

 private:
  int64_t width_;
};

struct TallyRows : Tally {
  using Tally::Tally;

  static void Describe(OpMaker& maker) {
    maker.AddComment("Counts the shows and clicks of distinct keys, as ctr_lookup_grad does.");
    maker.Internal();
    DescribeTable(maker).ShapeOnly();
    maker.AddInput("Index", "From unique_keys.").Type(DataType::kInt32);
    DescribeLabel(maker);
    maker.AddInput("Summed", "From gather_rows_grad.").Kinds({VarKind::kSelectedRows});
    maker.AddInput("Offsets", "From unique_keys.").Type(DataType::kInt32);
    maker.AddInput("Order", "From unique_keys.").Type(DataType::kInt32);
    DescribePush(maker);
    DescribeAttrs(maker);
  }

  void Run(KernelContext& context) const {
    Count(context, context.Input(1).data<int32_t>(), context.InputVar(3).rows());
  }
};

HEDGEROW_REGISTER_OPERATOR("ctr_lookup", Lookup);
HEDGEROW_REGISTER_KERNEL("ctr_lookup", kCpu, float, &Lookup::Run);
HEDGEROW_REGISTER_OPERATOR("ctr_lookup_grad", LookupGrad);
HEDGEROW_REGISTER_KERNEL("ctr_lookup_grad", kCpu, float, &LookupGrad::Run);
HEDGEROW_REGISTER_OPERATOR("ctr_pull_rows", PullRows);
HEDGEROW_REGISTER_KERNEL("ctr_pull_rows", kCpu, float, &PullRows::Run);
HEDGEROW_REGISTER_OPERATOR("ctr_tally_rows", TallyRows);
HEDGEROW_REGISTER_KERNEL("ctr_tally_rows", kCpu, float, &TallyRows::Run);

}  // namespace
}  // namespace hedgerow::ctr
